package query

import (
	"cmp"
	"context"
	"strconv"
	"time"
)

// Coverage returns the buckets that truly answer a range: its own, or the hours around it if some
// of its minutes have expired. An asset, if one is named, is checked as well as players' activity.
//
// Only projectors know the time to live, and it may have changed, so this goes by what is stored.
func (r *Reader) Coverage(ctx context.Context, asset string, within Range) (Range, error) {
	asked, err := within.whole()
	if err := cmp.Or(checkAsset(asset), err); err != nil || asked.Resolution != Minute {
		return asked, err
	}
	hours, err := Range{Hour, asked.From, asked.To}.whole()
	if err != nil {
		return asked, err
	}
	return read(ctx, r, EconomyView, func(ctx context.Context, tables Tables) (Range, error) {
		lost, err := lostMinutes(ctx, tables, ActivitySeries, asked.From, hours, func(a Activity) (time.Time, Total) {
			return a.Start, Total(strconv.FormatInt(a.Commands, 10))
		})
		if !lost && err == nil && asset != "" {
			lost, err = lostMinutes(ctx, tables, SupplySeries(asset), asked.From, hours, func(p SupplyPoint) (time.Time, Total) {
				return p.Start, p.Minted.Plus(p.Burned)
			})
		}
		if lost {
			return hours, err
		}
		return asked, err
	})
}

// lostMinutes reports whether a minute since from may be gone: the hours hold more than their
// minutes do, and no older minute is left, as it would have expired first.
func lostMinutes[T any](ctx context.Context, tables Tables, series Series, from time.Time, hours Range, measure func(T) (time.Time, Total)) (bool, error) {
	missing := Total("0")
	for _, resolution := range []Resolution{Minute, Hour} {
		for row, err := range scan[T](ctx, tables, SeriesTable, series.between(resolution, hours.From, hours.To)) {
			if err != nil {
				return false, err
			}
			switch start, amount := measure(*row.value); {
			case resolution == Hour:
				missing = missing.Plus(amount)
			case start.After(from):
				missing = missing.minus(amount)
			default:
				return false, nil
			}
		}
	}
	return missing != "0", nil
}
