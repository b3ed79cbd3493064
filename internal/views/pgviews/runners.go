package pgviews

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/satchel/satchel/internal/views/copies"
)

func (s Store) runners() string { return pgx.Identifier{s.Schema, "view_runners"}.Sanitize() }

func (s Store) Report(ctx context.Context, runner copies.Runner) error {
	report := func() error {
		_, err := s.Pool.Exec(ctx, `INSERT INTO `+s.runners()+` VALUES ($1, $2, $3, now())
			ON CONFLICT (id) DO UPDATE SET failing = excluded.failing, seen = excluded.seen`, runner.ID, runner.Views, runner.Failing)
		return err
	}
	if err := report(); !isMissing(err) {
		return err
	}
	err := pgx.BeginTxFunc(ctx, s.Pool, writing, func(tx pgx.Tx) error {
		if err := s.lockSchema(ctx, tx); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `CREATE TABLE IF NOT EXISTS `+s.runners()+` (
			id text PRIMARY KEY, views text[] NOT NULL, failing boolean NOT NULL, seen timestamptz NOT NULL)`)
		return err
	})
	if err != nil {
		return err
	}
	return report()
}

func (s Store) Leave(ctx context.Context, id string) error {
	_, err := s.Pool.Exec(ctx, `DELETE FROM `+s.runners()+` WHERE id = $1 OR seen < now() - make_interval(secs => $2)`, id, copies.Silence.Seconds())
	return err
}

func (s Store) Runners(ctx context.Context) ([]copies.Runner, error) {
	rows, _ := s.Pool.Query(ctx, `SELECT id, views, failing FROM `+s.runners()+` WHERE seen >= now() - make_interval(secs => $1)`, copies.Silence.Seconds())
	runners, err := pgx.CollectRows(rows, pgx.RowToStructByPos[copies.Runner])
	if isMissing(err) {
		return nil, nil
	}
	return runners, err
}
