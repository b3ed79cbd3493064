package fold

import (
	"strings"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// lastActiveRoster holds the last minute in which each player sent a command.
const lastActiveRoster = "lastActive"

func addActivity(sum *query.Activity, more query.Activity) {
	sum.Players += more.Players
	sum.Commands += more.Commands
	sum.Rejected += more.Rejected
}

func addRejections(sum *query.Rejections, more query.Rejections) { sum.Count += more.Count }

func foldActivity(batch []*events.Event) Change {
	activities, rejections := map[bucket]*query.Activity{}, map[in[events.Code]]int64{}
	active := visits{}
	for _, e := range batch {
		if strings.HasPrefix(e.Data.Command, "system.") && strings.HasPrefix(e.Data.RequestID, "satchel:") {
			continue
		}
		active.add(lastActiveRoster, e)
		for _, b := range bucketsOf(e.Time) {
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
	return changes{codes, active.count(counts, func(b bucket, _ string, players int64) {
		counts.addToBucket(query.ActivitySeries, b, query.Activity{Players: players})
	})}
}
