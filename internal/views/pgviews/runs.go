package pgviews

import (
	"context"
	"iter"
	"time"

	"github.com/satchel/satchel/internal/views/query"
)

func (t Tables) InsertRuns(ctx context.Context, runs []query.AuditRun) error {
	_, err := t.Tx.Exec(ctx, `INSERT INTO `+t.Names.Table(query.RunsTable.Name)+` (ends, signature, player, first, last, entries)
		SELECT * FROM unnest($1::timestamptz[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::bytea[])`,
		each(runs, func(r query.AuditRun) time.Time { return r.Time }),
		each(runs, func(r query.AuditRun) int64 { return query.Signature(r.Attributes) }),
		each(runs, func(r query.AuditRun) string { return r.Player }),
		each(runs, func(r query.AuditRun) string { return r.First }),
		each(runs, func(r query.AuditRun) string { return r.Last }),
		each(runs, func(r query.AuditRun) []byte { return r.Entries }))
	return err
}

// queryRuns bounds what is sent in vain when the reader has had enough.
const queryRuns = 64

func (t Tables) Runs(ctx context.Context, q query.RunQuery) iter.Seq2[query.AuditRun, error] {
	table := t.Names.Table(query.RunsTable.Name)
	sql := `SELECT last, (SELECT entries FROM ` + table + ` WHERE player = $1 AND last = found.last)
		FROM (SELECT last FROM ` + table + ` WHERE player = $1 AND last >= $2 AND last < $3 AND first < $4 AND signature & $5 = $5
			ORDER BY last DESC LIMIT $6) AS found ORDER BY last DESC`
	return func(yield func(query.AuditRun, error) bool) {
		for ceiling, found := q.Ceiling, queryRuns; found == queryRuns; {
			rows, _ := t.Tx.Query(ctx, sql, q.Player, q.From, ceiling, q.Before, query.Signature(q.Attributes), queryRuns)
			for found = 0; rows.Next(); found++ {
				var run query.AuditRun
				if rows.Scan(&run.Last, &run.Entries) == nil && !yield(run, nil) {
					rows.Close()
					return
				}
				ceiling = run.Last
			}
			if err := rows.Err(); err != nil {
				yield(query.AuditRun{}, err)
				return
			}
		}
	}
}
