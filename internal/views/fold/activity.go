package fold

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// lastActiveRoster holds the last minute in which each player sent a command, in Unix seconds.
// A player's events come in order, so that one number tells whether a bucket has counted them.
const lastActiveRoster = "lastActive"

func addActivity(sum *query.Activity, more query.Activity) {
	sum.Players += more.Players
	sum.Commands += more.Commands
	sum.Rejected += more.Rejected
}

func addRejections(sum *query.Rejections, more query.Rejections) { sum.Count += more.Count }

func foldActivity(batch []*events.Event) Change {
	activities, rejections := map[bucket]*query.Activity{}, map[in[events.Code]]int64{}
	activeMinutes := map[string][]int64{}
	for _, e := range batch {
		if strings.HasPrefix(e.Data.Command, "system.") && strings.HasPrefix(e.Data.RequestID, "satchel:") {
			continue
		}
		buckets := bucketsOf(e.Time)
		if minute, own := buckets[0].start.Unix(), activeMinutes[e.Subject]; !slices.Contains(own, minute) {
			activeMinutes[e.Subject] = append(own, minute)
		}
		for _, b := range buckets {
			counts := at(activities, b)
			counts.Commands++
			if e.Data.Error != nil {
				counts.Rejected++
				rejections[in[events.Code]{b, e.Data.Error.Code}]++
			}
		}
	}
	counts, codes := newSums(query.SeriesTable, addActivity), newSums(query.SeriesTable, addRejections)
	for b, activity := range activities {
		activity.Start = b.start
		counts.addToBucket(query.ActivitySeries, b, *activity)
	}
	for key, count := range rejections {
		codes.addToBucket(query.RejectionSeries, key.bucket, query.Rejections{Start: key.start, Code: key.of, Count: count}, string(key.of))
	}
	// Whether a player is new to a bucket depends on what is stored, so the roster goes before the counts.
	players := map[string][]string{lastActiveRoster: slices.Collect(maps.Keys(activeMinutes))}
	arrivals := map[bucket]int64{}
	roster := renumbering{players, func(_, player string, stored query.Total) query.Total {
		last := stored.Int().Int64()
		for _, minute := range activeMinutes[player] {
			for _, b := range bucketsOf(time.Unix(minute, 0)) {
				if b.start.Unix() > last {
					arrivals[b]++
				}
			}
			last = max(last, minute)
		}
		return query.Total(strconv.FormatInt(last, 10))
	}}
	return changes{roster, codes, later(func() Change {
		for b, players := range arrivals {
			counts.addToBucket(query.ActivitySeries, b, query.Activity{Players: players})
		}
		return counts
	})}
}
