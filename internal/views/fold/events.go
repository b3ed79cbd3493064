package fold

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// RefOf names an event.
func RefOf(e *events.Event) query.EventRef {
	return query.EventRef{
		Time: e.Time, Partition: e.Data.Partition, Position: e.Data.Position, Type: e.Type, Command: e.Data.Command,
		PlayerID: e.Subject, RequestID: e.Data.RequestID, Reason: e.Data.Reason, Actor: e.Data.Actor,
	}
}

func minuteOf(e *events.Event) bucket { return bucket{query.Minute, e.Time.Truncate(time.Minute)} }

// effectsOf decodes as much of an event's state.Effects as T has fields for.
func effectsOf[T any](e *events.Event) (T, error) {
	var replay struct {
		Effects T `json:"effects"`
	}
	if err := json.Unmarshal(e.Data.Replay, &replay); err != nil {
		return replay.Effects, fmt.Errorf("event at partition %d, position %d: %w", e.Data.Partition, e.Data.Position, err)
	}
	return replay.Effects, nil
}

// takesFrom reports whether an event moves anything out of an account of a kind, such as "mail:".
func takesFrom(e *events.Event, kind string) bool {
	return slices.ContainsFunc(e.Data.Postings, func(p events.Posting) bool { return strings.HasPrefix(p.From, kind) })
}

// total is a sum of amounts, which can pass 2^63.
type total struct{ n big.Int }

func (t *total) add(amount int64) { t.n.Add(&t.n, big.NewInt(amount)) }

func (t *total) text() query.Total { return query.Total(t.n.String()) }

func totalOf(amount int64) query.Total { return query.Total(strconv.FormatInt(amount, 10)) }

// at returns a map's value for a key, which it adds if need be.
func at[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}
