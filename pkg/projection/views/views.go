// Package views holds the views that Satchel's projector builds, on MongoDB or PostgreSQL. Their
// collections and tables are private: read them through the gateway.
package views

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/satchel/satchel/internal/views/fold"
	"github.com/satchel/satchel/internal/views/mongoviews"
	"github.com/satchel/satchel/internal/views/pgviews"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

// MaxTTL is the longest time to live, within MongoDB's limit of 2^31 seconds.
const MaxTTL = 50 * 365 * 24 * time.Hour

// Audit is each player's history: their own commands, and others' that concerned them.
// Entries expire after ttl, or never if it is zero.
func Audit(ttl time.Duration) projection.View { return stored(fold.Audit, ttl) }

// Provenance is each instance's life, a step for every change from its minting on.
func Provenance() projection.View { return stored(fold.Provenance, 0) }

// Transfers is who passed value to whom. Value passes when mail is claimed, a trade is accepted, an
// order is sold, or goods enter or leave a guild's vault.
func Transfers() projection.View { return stored(fold.Transfers, 0) }

// Economy is sources and sinks, supply, active players, rejections and market prices by minute,
// hour and day, and each asset's top holders. Minute buckets expire after minuteTTL, or never if it
// is zero.
func Economy(minuteTTL time.Duration) projection.View { return stored(fold.Economy, minuteTTL) }

// Sales is purchases, buyers and spending by offer, and draws by loot table, from format 2 on.
// Minute buckets expire after minuteTTL, or never if it is zero.
func Sales(minuteTTL time.Duration) projection.View { return stored(fold.Sales, minuteTTL) }

// IDs finds a request, an account or a shortened id, and the events that touched an escrow.
func IDs() projection.View { return stored(fold.IDs, 0) }

// stored joins a fold to each database's writer.
func stored(view fold.View, ttl time.Duration) projection.View {
	var badTTL error
	if ttl != 0 && (ttl < time.Second || ttl > MaxTTL) {
		badTTL = fmt.Errorf("a TTL of %s is not from a second to %s", ttl, MaxTTL)
	}
	return projection.View{
		Name: view.Name,
		Prepare: func(ctx context.Context, c projection.Copy) error {
			if badTTL != nil {
				return badTTL
			}
			return mongoviews.Tables(c.Collection).Prepare(ctx, view.Tables, ttl)
		},
		Apply: func(ctx context.Context, c projection.Copy, batch []*events.Event) error {
			return view.Apply(ctx, mongoviews.Tables(c.Collection), batch)
		},
		Postgres: projection.PostgresView{
			Prepare: func(ctx context.Context, pool *pgxpool.Pool, c projection.PostgresCopy) error {
				if badTTL != nil {
					return badTTL
				}
				return pgviews.Prepare(ctx, pool, c, view.Tables, ttl)
			},
			Apply: func(ctx context.Context, tx pgx.Tx, c projection.PostgresCopy, batch []*events.Event) error {
				return view.Apply(ctx, pgviews.Tables{Tx: tx, Names: c}, batch)
			},
			Tidy: func(ctx context.Context, pool *pgxpool.Pool, c projection.PostgresCopy) error {
				return pgviews.Expire(ctx, pool, c, view.Tables, ttl)
			},
		},
	}
}
