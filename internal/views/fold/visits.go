package fold

import (
	"slices"
	"strconv"
	"time"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// visits counts the different players who did something in each bucket. A roster holds the last
// minute in which each did it, in Unix seconds. A player's events come in order, so that one number
// tells whether a bucket has counted them.
type visits map[visitor][]int64

type visitor struct{ roster, player string }

func (v visits) add(roster string, e *events.Event) {
	if who, minute := (visitor{roster, e.Subject}), minuteOf(e).start.Unix(); !slices.Contains(v[who], minute) {
		v[who] = append(v[who], minute)
	}
}

// count returns a change that updates the rosters, calls arrived with the number of players who are
// new to each bucket, which depends on what was stored, and only then writes counts.
func (v visits) count(counts Change, arrived func(b bucket, roster string, players int64)) Change {
	players, arrivals := map[string][]string{}, map[in[string]]int64{}
	for who := range v {
		players[who.roster] = append(players[who.roster], who.player)
	}
	rosters := renumbering{players, func(roster, player string, stored query.Total) query.Total {
		last := stored.Int().Int64()
		for _, minute := range v[visitor{roster, player}] {
			for _, b := range bucketsOf(time.Unix(minute, 0)) {
				if b.start.Unix() > last {
					arrivals[in[string]{b, roster}]++
				}
			}
			last = max(last, minute)
		}
		return query.Total(strconv.FormatInt(last, 10))
	}}
	return changes{rosters, later(func() Change {
		for key, players := range arrivals {
			arrived(key.bucket, key.of, players)
		}
		return counts
	})}
}
