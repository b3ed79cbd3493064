package projection_test

import (
	"context"
	"log"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

// buyers counts each player's purchases.
var buyers = projection.View{Name: "buyers", Postgres: projection.PostgresView{
	Prepare: func(ctx context.Context, pool *pgxpool.Pool, c projection.PostgresCopy) error {
		_, err := pool.Exec(ctx, `CREATE TABLE IF NOT EXISTS `+c.Table("players")+` (id text PRIMARY KEY, purchases bigint NOT NULL)`)
		return err
	},
	Apply: func(ctx context.Context, tx pgx.Tx, c projection.PostgresCopy, batch []*events.Event) error {
		var players []string
		for _, event := range batch {
			if event.Type == events.TypeItemPurchased {
				players = append(players, event.Subject)
			}
		}
		_, err := tx.Exec(ctx, `INSERT INTO `+c.Table("players")+` AS stored
			SELECT id, count(*) FROM unnest($1::text[]) AS id GROUP BY id
			ON CONFLICT (id) DO UPDATE SET purchases = stored.purchases + excluded.purchases`, players)
		return err
	},
}}

func Example_postgres() {
	pool, err := pgxpool.New(context.Background(), "postgres://localhost/game")
	if err != nil {
		log.Fatal(err)
	}
	runner, err := projection.New(projection.Config{Brokers: []string{"localhost:9092"}, Postgres: pool}, buyers)
	if err != nil {
		log.Fatal(err)
	}
	runner.Run(context.Background())
}
