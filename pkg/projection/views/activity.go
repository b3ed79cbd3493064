package views

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

// lastActiveTable holds the last minute in which each player sent a command, in Unix seconds.
// A player's events come in order, so that one number tells whether a bucket has counted them.
const lastActiveTable = "lastActive"

type activity struct{ players, commands, rejected int64 }

func applyActivity(ctx context.Context, c projection.Copy, batch []*events.Event) error {
	activities, rejections := map[bucket]*activity{}, map[in[events.Code]]int64{}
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
			counts.commands++
			if e.Data.Error != nil {
				counts.rejected++
				rejections[in[events.Code]{b, e.Data.Error.Code}]++
			}
		}
	}
	players := map[string][]string{lastActiveTable: slices.Collect(maps.Keys(activeMinutes))}
	err := updateTables(ctx, c, players, func(_, player string, stored query.Total) query.Total {
		last := stored.Int().Int64()
		for _, minute := range activeMinutes[player] {
			for _, b := range bucketsOf(time.Unix(minute, 0)) {
				if b.start.Unix() > last {
					activities[b].players++
				}
			}
			last = max(last, minute)
		}
		return query.Total(strconv.FormatInt(last, 10))
	})
	if err != nil {
		return err
	}
	var writes []mongo.WriteModel
	for b, counts := range activities {
		writes = append(writes, b.upsert(query.ActivitySeries,
			bson.M{"$inc": bson.M{"players": counts.players, "commands": counts.commands, "rejected": counts.rejected}}))
	}
	for key, count := range rejections {
		writes = append(writes, key.upsert(query.RejectionSeries, bson.M{"$inc": bson.M{"count": count}}, label{"code", string(key.of)}))
	}
	return write(ctx, c.Collection(query.SeriesCollection), writes)
}
