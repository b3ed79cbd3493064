package gateway

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/copies"
)

// probeTimeout is how long a server has to answer before it is called down.
const probeTimeout = 3 * time.Second

type groupReader interface {
	Members(ctx context.Context, group string) ([]stream.Member, error)
}

// health leaves out whatever could not be learned, and the gateway's log has the cause.
type health struct {
	Now         time.Time    `json:"now"`
	Database    bool         `json:"database" doc:"It answers."`
	Kafka       bool         `json:"kafka" doc:"It answers for the command topic."`
	Processors  *int         `json:"processors,omitempty" doc:"Those with partitions. One that crashed counts until its session ends."`
	Rebalancing bool         `json:"rebalancing,omitzero" doc:"Processors are sharing out the partitions, and cannot be counted."`
	Commands    *wait        `json:"commands,omitempty" doc:"Still to apply, dated by their senders."`
	Unpublished *wait        `json:"unpublished,omitempty"`
	Views       []viewHealth `json:"views,omitzero"`
}

type wait struct {
	Count  int64     `json:"count"`
	Oldest time.Time `json:"oldest,omitzero"`
}

type viewHealth struct {
	View       string `json:"view"`
	Projectors int    `json:"projectors" doc:"Those heard from in the last 8 s. The first release's are never heard."`
	Failing    bool   `json:"failing,omitzero" doc:"None of them is ready."`
	Rebuilding bool   `json:"rebuilding,omitzero"`
	Problem    string `json:"problem,omitempty" doc:"A gap that the view waits at."`
	Applied    int64  `json:"applied"`
	Behind     wait   `json:"behind" doc:"Events of the ledger that it lacks."`
}

// readHealth answers whatever is down, since that is when it is asked.
func (g *gateway) readHealth(ctx context.Context, _ *struct{}) (health, error) {
	h := health{Now: time.Now().UTC()}
	probe := func(what string, ask func(context.Context) error) bool {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		err := ask(ctx)
		if err != nil {
			g.logger.Warn().Err(err).Str("part", what).Msg("part of the pipeline could not be checked")
		}
		return err == nil
	}
	var partitions []store.Partition
	var bounds []stream.Bounds
	var probes sync.WaitGroup
	probes.Go(func() {
		h.Database = probe("database", func(ctx context.Context) (err error) { partitions, err = g.partitions.Partitions(ctx); return err })
	})
	probes.Go(func() {
		h.Kafka = probe("Kafka", func(ctx context.Context) (err error) {
			bounds, err = g.log.Bounds(ctx, g.namespace.Commands())
			return err
		})
	})
	probes.Wait()
	if h.Kafka {
		probes.Go(func() { probe("processors", func(ctx context.Context) error { return g.countProcessors(ctx, &h) }) })
	}
	if h.Database {
		probes.Go(func() { probe("views", func(ctx context.Context) error { return g.checkViews(ctx, &h, partitions) }) })
		probes.Go(func() {
			probe("events", func(ctx context.Context) (err error) {
				h.Unpublished, err = g.waitOf(ctx, backlogOf(partitions, func(p store.Partition) int64 { return p.Published.Position }))
				return err
			})
		})
	}
	if h.Database && h.Kafka {
		probes.Go(func() {
			probe("commands", func(ctx context.Context) error { return g.checkCommands(ctx, &h, partitions, bounds) })
		})
	}
	probes.Wait()
	return h, nil
}

func (g *gateway) countProcessors(ctx context.Context, h *health) error {
	members, err := g.groups.Members(ctx, g.namespace.Processors())
	if h.Rebalancing = errors.Is(err, stream.ErrRebalancing); h.Rebalancing {
		return nil
	}
	if err == nil {
		h.Processors = new(len(slices.DeleteFunc(members, func(m stream.Member) bool { return !m.Assigned })))
	}
	return err
}

func (g *gateway) checkCommands(ctx context.Context, h *health, partitions []store.Partition, bounds []stream.Bounds) error {
	h.Commands = new(wait)
	next := map[int]int64{}
	for number, b := range bounds {
		offset := b.Start
		if number < len(partitions) {
			offset = max(offset, partitions[number].Offset)
		}
		h.Commands.Count += max(0, b.HighWatermark-offset)
		if offset < b.End {
			next[number] = offset
		}
	}
	reader := g.log.NewReader(g.namespace.Commands())
	defer reader.Close()
	var oldest time.Time
	for len(next) > 0 {
		fetched, err := reader.Read(ctx, maps.Clone(next), time.Second)
		if err != nil {
			return err
		}
		for _, f := range fetched {
			if f.Err != nil {
				return f.Err
			}
			if len(f.Records) > 0 && (oldest.IsZero() || f.Records[0].Time.Before(oldest)) {
				oldest = f.Records[0].Time.UTC()
			}
			if next[f.Partition] = f.Next; len(f.Records) > 0 || f.Next >= bounds[f.Partition].End {
				delete(next, f.Partition)
			}
		}
	}
	h.Commands.Oldest = oldest
	return nil
}

func (g *gateway) checkViews(ctx context.Context, h *health, partitions []store.Partition) error {
	all, err := g.fresh.Copies(ctx, "")
	if err != nil {
		return err
	}
	runners, err := g.fresh.Runners(ctx)
	if err != nil {
		return err
	}
	views := []viewHealth{}
	for _, c := range all {
		if c.State != copies.Serving {
			continue
		}
		behind, err := g.waitOf(ctx, backlogOf(partitions, func(p store.Partition) int64 { return c.Place(p.Number).Position }))
		if err != nil {
			return err
		}
		own := slices.DeleteFunc(slices.Clone(runners), func(r copies.Runner) bool { return !slices.Contains(r.Views, c.View) })
		view := viewHealth{
			View: c.View, Projectors: len(own), Applied: c.Applied(), Behind: *behind,
			Failing:    len(own) > 0 && !slices.ContainsFunc(own, func(r copies.Runner) bool { return !r.Failing }),
			Rebuilding: slices.ContainsFunc(all, func(other copies.Copy) bool { return other.View == c.View && other.State == copies.Building }),
		}
		if gap := c.Gap(); gap != nil {
			view.Problem = gap.Error()
		}
		views = append(views, view)
	}
	h.Views = views
	return nil
}

func (g *gateway) waitOf(ctx context.Context, b backlog) (*wait, error) {
	if b.events == 0 {
		return new(wait), nil
	}
	oldest, err := b.since(ctx, g.fresh.ledger, time.Now())
	if err != nil {
		return nil, err
	}
	return &wait{b.events, oldest}, nil
}
