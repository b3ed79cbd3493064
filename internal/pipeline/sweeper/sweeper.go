// Package sweeper sends the commands that end mail, trades, orders and rentals past their deadline,
// and start scheduled catalogs.
// Expiry is a command like any other, so it happens once however many sweepers ask.
package sweeper

import (
	"context"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
)

const (
	sweepEvery = time.Second
	pageSize   = 1000
	// mostPerPartition keeps a mass expiry from filling memory and the command log. The rest wait
	// until these have closed, and a stopped partition holds up no other.
	mostPerPartition = 2000
)

// Sweeper looks after the escrows of the players whose homes are Partitions.
type Sweeper struct {
	Namespace  stream.Namespace
	Log        stream.Log
	Store      store.Store
	Clock      clock.Clock
	Partitions []int

	// sent holds the request ids of each partition's last sweep, which need not be sent again.
	sent map[int]map[string]bool
	// awaited is the offset that a partition must reach before it is sent more. Until then what was
	// sent may be unread, and another try could only earn a rejection that the ledger keeps for ever.
	awaited map[int]int64
}

// Run sweeps until ctx ends.
func (s *Sweeper) Run(ctx context.Context, logger zerolog.Logger) {
	for failing := false; s.Clock.Sleep(ctx, sweepEvery) == nil; {
		err := s.Sweep(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			logger.Warn().Err(err).Msg("expiry is delayed")
		}
		failing = err != nil
	}
}

// Sweep sends one command for each overdue escrow of the partitions that have read all earlier ones.
func (s *Sweeper) Sweep(ctx context.Context) error {
	// Progress is read before the escrows, so that what it has closed is not seen as open.
	stored, err := s.Store.Partitions(ctx)
	if err != nil || len(stored) == 0 {
		return err
	}
	round := sweep{Sweeper: s, now: s.Clock.Now(), partitionCount: len(stored), due: map[int]map[string]bool{}}
	if err := round.findReady(ctx, stored); err != nil {
		return err
	}
	for _, kind := range []state.Kind{state.KindCatalog, state.KindOrder, state.KindTrade, state.KindMail, state.KindInstance, state.KindStanding} {
		if err := round.gather(ctx, kind); err != nil {
			return err
		}
	}
	last, err := round.parcel.Send(ctx, s.Log, s.Clock)
	if err != nil {
		s.awaited = nil // some may have landed
		return err
	}
	for i, partition := range round.addressed {
		s.awaited[partition] = last[i] + 1
	}
	maps.Copy(s.sent, round.due)
	return nil
}

// findReady gives each partition that may be sent to an entry in due.
func (s *sweep) findReady(ctx context.Context, stored []store.Partition) (err error) {
	if s.awaited == nil {
		s.awaited, s.sent = map[int]int64{}, map[int]map[string]bool{}
	}
	var bounds []stream.Bounds
	for _, p := range stored {
		if !slices.Contains(s.Partitions, p.Number) || p.Stuck != "" || p.Replaying {
			continue
		}
		// An earlier sweeper's commands may be anywhere in the log, and a log can become shorter.
		if awaited, known := s.awaited[p.Number]; !known || p.Offset < awaited {
			if bounds == nil {
				if bounds, err = stream.MatchingBounds(ctx, s.Log, s.Namespace.Commands(), len(stored)); err != nil {
					return err
				}
			}
			if end := bounds[p.Number].HighWatermark; !known || end < awaited {
				s.awaited[p.Number] = end
			}
		}
		if p.Offset >= s.awaited[p.Number] {
			s.due[p.Number] = map[string]bool{}
		}
	}
	return nil
}

type sweep struct {
	*Sweeper
	now            time.Time
	partitionCount int
	due            map[int]map[string]bool
	// room holds the partitions that may have more of the kind being gathered.
	room   map[int]int
	parcel outbox.Parcel
	// addressed lists the parcel's partitions in the order of its batches.
	addressed []int
}

func (s *sweep) gather(ctx context.Context, kind state.Kind) error {
	s.room = map[int]int{}
	for partition := range s.due {
		s.room[partition] = mostPerPartition
	}
	for after := (store.Deadline{}); len(s.room) > 0; {
		page, err := s.Store.Overdue(ctx, kind, s.now, after, pageSize)
		if err != nil {
			return err
		}
		for _, escrow := range page {
			if err := s.add(kind, escrow); err != nil {
				return err
			}
		}
		if len(page) < pageSize {
			break
		}
		after = page[len(page)-1]
	}
	return nil
}

func (s *sweep) add(kind state.Kind, escrow store.Deadline) error {
	home := stream.PartitionOf(escrow.PlayerID, s.partitionCount)
	if s.room[home] == 0 {
		return nil
	}
	if s.room[home]--; s.room[home] == 0 {
		delete(s.room, home)
	}
	name := escrow.ID
	if kind == state.KindStanding {
		// It falls due once for each part of a closing, and its id is the player's.
		name = fmt.Sprint(escrow.ExpiresAt.UnixMilli())
	}
	id := fmt.Sprintf("%sexpire:%s:%s:%d", intake.SweeperPrefix, kind, name, bucket(s.now.Sub(escrow.ExpiresAt)))
	if s.due[home][id] = true; s.sent[home][id] {
		return nil
	}
	value, err := commands.Command{RequestID: id, PlayerID: escrow.PlayerID, Payload: intake.Expire{Kind: string(kind), ID: escrow.ID}}.MarshalJSON()
	if err != nil {
		return err
	}
	if !slices.Contains(s.addressed, home) {
		s.addressed = append(s.addressed, home)
	}
	s.parcel.Add(s.Namespace.Commands(), home, stream.Record{Time: s.now, Key: []byte(escrow.PlayerID), Value: value})
	return nil
}

// bucket gives a later try a new request id, since one that came early by the processor's clock is
// rejected for ever. Buckets double from 2 s to about 10 minutes, so a slow clock earns few tries.
func bucket(overdue time.Duration) int {
	return bits.Len64(uint64(overdue/(2*time.Second))) + int(overdue/(10*time.Minute))
}
