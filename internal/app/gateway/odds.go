package gateway

import (
	"context"
	"sync"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/views/query"
)

type catalogArchive interface {
	Catalog(ctx context.Context, hash string) ([]byte, error)
}

// oddsCache works a table's odds out once, since that can take seconds. It holds only tables that
// have been drawn from, so no caller can fill it.
type oddsCache struct {
	store catalogArchive
	// known maps an oddsKey to its *oddsJob.
	known sync.Map
	// working leaves the other cores to the other routes.
	working sync.Mutex
}

type oddsKey struct{ hash, lootID string }

type oddsJob struct {
	done chan struct{}
	odds printedOdds
}

// printedOdds has every prize, with no wins, or else says why they are unknown.
type printedOdds struct {
	prizes  []prizeCount
	unknown string
}

// of returns a table's odds under the catalog that has a hash. The work outlives ctx, so that a
// caller who ran out of time gains by asking again.
func (c *oddsCache) of(ctx context.Context, hash, lootID string) (printedOdds, error) {
	key := oddsKey{hash, lootID}
	entry, started := c.known.Load(key)
	if !started {
		text, err := c.store.Catalog(ctx, hash)
		if err != nil || text == nil {
			return printedOdds{unknown: "the database does not hold this catalog"}, err
		}
		job := &oddsJob{done: make(chan struct{})}
		if entry, started = c.known.LoadOrStore(key, job); !started {
			go func() {
				c.working.Lock()
				defer c.working.Unlock()
				job.odds = workOutOdds(text, lootID)
				close(job.done)
			}()
		}
	}
	job, _ := entry.(*oddsJob)
	select {
	case <-job.done:
		return job.odds, nil
	case <-ctx.Done():
		return printedOdds{}, ctx.Err()
	}
}

func workOutOdds(text []byte, lootID string) (odds printedOdds) {
	parsed, err := catalog.ParseStored(text)
	if err != nil {
		return printedOdds{unknown: err.Error()}
	}
	rates, err := parsed.RoundedOdds(lootID)
	if err != nil {
		return printedOdds{unknown: err.Error()}
	}
	for _, r := range rates {
		odds.prizes = append(odds.prizes, prizeCount{
			PrizeTally: query.PrizeTally{Table: r.Table, Entry: r.Index},
			Odds:       &prizeOdds{r.Base.Float, r.WithPity.Float, r.Gives, r.Loot},
		})
	}
	return odds
}
