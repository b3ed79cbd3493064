package views

import (
	"context"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

// Economy is sources and sinks, supply, active players, rejections and market prices by minute,
// hour and day, and each asset's top holders. Minute buckets expire after minuteTTL, or never if it
// is zero.
func Economy(minuteTTL time.Duration) projection.View {
	return projection.View{
		Name: query.EconomyView,
		Prepare: func(ctx context.Context, c projection.Copy) error {
			if err := index(ctx, c.Collection(query.PagesCollection), query.PagesIndex); err != nil {
				return err
			}
			return expire(ctx, c.Collection(query.SeriesCollection), minuteField, minuteTTL)
		},
		Apply: func(ctx context.Context, c projection.Copy, batch []*events.Event) error {
			for _, apply := range []func(context.Context, projection.Copy, []*events.Event) error{
				applyFlows, applyActivity, applyPrices, applyHoldings,
			} {
				if err := apply(ctx, c, batch); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// minuteField holds the end of a minute bucket. Other buckets lack it, and so do not expire.
const minuteField = "minuteEnd"

// bucket is a stretch of time at one resolution.
type bucket struct {
	resolution query.Resolution
	start      time.Time
}

func bucketsOf(t time.Time) (buckets [len(query.Resolutions)]bucket) {
	for i, resolution := range query.Resolutions {
		buckets[i] = bucket{resolution, t.UTC().Truncate(resolution.Length())}
	}
	return buckets
}

// label tells apart the documents that a series has for one bucket.
type label struct{ field, value string }

// upsert updates one of a series' documents for the bucket.
func (b bucket) upsert(series query.Series, update bson.M, labels ...label) mongo.WriteModel {
	fixed := bson.M{"start": b.start}
	var values []string
	for _, l := range labels {
		fixed[l.field] = l.value
		values = append(values, l.value)
	}
	if b.resolution == query.Minute {
		fixed[minuteField] = b.start.Add(time.Minute)
	}
	update["$setOnInsert"] = fixed
	return upsert(series.BucketID(b.resolution, b.start, values...), update)
}

// flow is one source or sink of an asset, for one reason.
type flow struct{ asset, account, reason string }

type supplyChange struct{ minted, burned total }

func (s *supplyChange) update() bson.M {
	return bson.M{"$inc": bson.M{"minted": s.minted.decimal(), "burned": s.burned.decimal()}}
}

// in is something within a bucket.
type in[T comparable] struct {
	bucket
	of T
}

func applyFlows(ctx context.Context, c projection.Copy, batch []*events.Event) error {
	// Postings are summed by minute alone. The far fewer sums then make up everything else.
	minutes := map[in[flow]]*total{}
	for _, e := range batch {
		minute := bucket{query.Minute, e.Time.Truncate(time.Minute)}
		for _, p := range e.Data.Postings {
			if strings.HasPrefix(p.From, "source:") {
				at(minutes, in[flow]{minute, flow{p.Asset, p.From, e.Data.Reason}}).add(p.Amount)
			}
			if strings.HasPrefix(p.To, "sink:") {
				at(minutes, in[flow]{minute, flow{p.Asset, p.To, e.Data.Reason}}).add(p.Amount)
			}
		}
	}
	flows, supplies, assets := map[in[flow]]*total{}, map[in[string]]*supplyChange{}, map[string]*supplyChange{}
	for minute, sum := range minutes {
		side := func(s *supplyChange) *total {
			if strings.HasPrefix(minute.of.account, "source:") {
				return &s.minted
			}
			return &s.burned
		}
		side(at(assets, minute.of.asset)).addTotal(sum)
		for _, b := range bucketsOf(minute.start) {
			at(flows, in[flow]{b, minute.of}).addTotal(sum)
			side(at(supplies, in[string]{b, minute.of.asset})).addTotal(sum)
		}
	}

	var series, totals []mongo.WriteModel
	for key, sum := range flows {
		direction, activity, _ := strings.Cut(key.of.account, ":")
		series = append(series, key.upsert(query.FlowSeries(key.of.asset), bson.M{"$inc": bson.M{"amount": sum.decimal()}},
			label{"direction", direction}, label{"activity", activity}, label{"reason", key.of.reason}))
	}
	for key, change := range supplies {
		series = append(series, key.upsert(query.SupplySeries(key.of), change.update()))
	}
	for asset, change := range assets {
		totals = append(totals, upsert(asset, change.update()))
	}
	if err := write(ctx, c.Collection(query.SeriesCollection), series); err != nil {
		return err
	}
	return write(ctx, c.Collection(query.AssetsCollection), totals)
}
