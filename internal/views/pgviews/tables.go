package pgviews

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/satchel/satchel/internal/views/fold"
	"github.com/satchel/satchel/internal/views/query"
)

// Tables is one copy in one transaction. It implements fold.Writer and query.Tables.
//
// Rows are written as arrays, a statement for thousands. COPY is avoided because the idle timeout
// would not end a session whose client froze in the middle of one.
type Tables struct {
	Tx    pgx.Tx
	Names Names
}

// documents streams a query's keys and documents.
func (t Tables) documents(ctx context.Context, sql string, args ...any) iter.Seq2[query.Stored, error] {
	return func(yield func(query.Stored, error) bool) {
		rows, _ := t.Tx.Query(ctx, sql, args...)
		defer rows.Close()
		var document pgtype.DriverBytes
		stored := query.Stored{Decode: func(into any) error { return json.Unmarshal(document, into) }}
		for rows.Next() {
			if rows.Scan(&stored.Key, &document) == nil && !yield(stored, nil) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(query.Stored{}, err)
		}
	}
}

func (t Tables) Get(ctx context.Context, table query.Table, keys []string) iter.Seq2[query.Stored, error] {
	return t.documents(ctx, `SELECT key, document::text FROM `+t.Names.Table(table.Name)+` WHERE key = ANY ($1::text[])`, keys)
}

func (t Tables) Put(ctx context.Context, table query.Table, rows []fold.Row) error {
	documents := make([]string, len(rows))
	for i, row := range rows {
		document, err := json.Marshal(row.Value)
		if err != nil {
			return err
		}
		documents[i] = string(document)
	}
	columns := append([]column{
		{name: "key", array: "text", values: func(rows []fold.Row) any { return each(rows, func(r fold.Row) string { return r.Key }) }},
		{name: "ends", array: "timestamptz", values: func(rows []fold.Row) any { return each(rows, func(r fold.Row) *time.Time { return nullable(r.Ends) }) }},
		{name: "document", array: "text", cast: "::json", values: func([]fold.Row) any { return documents }},
	}, layouts[table.Kind].columns...)
	var arrays []string
	var args []any
	for i, c := range columns {
		arrays, args = append(arrays, fmt.Sprintf("$%d::%s[]", i+1, c.array)), append(args, c.values(rows))
	}
	list := func(columns []column, of func(column) string) string { return strings.Join(each(columns, of), ", ") }
	sql := fmt.Sprintf(`INSERT INTO %s (%s) SELECT %s FROM unnest(%s) AS given (%[2]s)`, t.Names.Table(table.Name),
		list(columns, func(c column) string { return c.name }), list(columns, func(c column) string { return c.name + c.cast }), strings.Join(arrays, ", "))
	if table.Kind != query.Appended {
		sql += ` ON CONFLICT (key) DO UPDATE SET ` + list(columns[1:], func(c column) string { return c.name + " = excluded." + c.name })
	}
	_, err := t.Tx.Exec(ctx, sql, args...)
	return err
}

func (t Tables) Scan(ctx context.Context, table query.Table, span query.Span) iter.Seq2[query.Stored, error] {
	order := "ASC"
	if span.Backward {
		order = "DESC"
	}
	return t.documents(ctx, `SELECT key, document::text FROM `+t.Names.Table(table.Name)+`
		WHERE key >= $1 AND key < $2 ORDER BY key `+order+` LIMIT nullif($3, 0)`, span.From, span.Before, span.Limit)
}

func (t Tables) Tagged(ctx context.Context, table query.Table, tag query.Tag, limit int) iter.Seq2[query.Stored, error] {
	// A bitmap is the only way to read a GIN index.
	if _, err := t.Tx.Exec(ctx, `SET LOCAL enable_bitmapscan = on`); err != nil {
		return func(yield func(query.Stored, error) bool) { yield(query.Stored{}, err) }
	}
	return t.documents(ctx, `SELECT key, document::text FROM (SELECT * FROM `+t.Names.Table(table.Name)+`
		WHERE tags @> ARRAY[$1::integer] OFFSET 0) AS tagged ORDER BY key LIMIT $2`, int32(tag), limit)
}

func (t Tables) LeadingPages(ctx context.Context, roster string, n int) ([]query.Page, error) {
	rows, _ := t.Tx.Query(ctx, `SELECT document::text FROM `+t.Names.Table(query.PagesTable.Name)+`
		WHERE roster = $1 ORDER BY top DESC, top_player LIMIT $2`, roster, n)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (page query.Page, err error) {
		var document []byte
		if err = row.Scan(&document); err == nil {
			err = json.Unmarshal(document, &page)
		}
		return page, err
	})
}

func (t Tables) Walk(ctx context.Context, q query.TransferQuery) ([]query.Transfer, error) {
	near, far := "giver", "taker"
	if q.Direction == query.In {
		near, far = far, near
	}
	// OFFSET 0 keeps each account's edges a lookup by index, whatever the planner expects of the walk.
	edges := fmt.Sprintf(`LATERAL (SELECT * FROM %s WHERE %s = account AND ($2 = '' OR asset = $2) AND last >= $3 OFFSET 0) AS edge`,
		t.Names.Table(query.EdgesTable.Name), near)
	const amount = `(document->>'amount')::numeric`
	order := `hop, last DESC`
	if q.Largest {
		order = amount + ` DESC`
	}
	rows, _ := t.Tx.Query(ctx, `WITH RECURSIVE reached (account, hop) AS (
			SELECT $1::text COLLATE "C", 1
			UNION SELECT `+far+`, hop + 1 FROM reached, `+edges+` WHERE hop < $4)
		SELECT document::text, hop FROM (SELECT account, min(hop) AS hop FROM reached GROUP BY account) AS nearest, `+edges+`
		WHERE ($6::bigint = 0 OR `+amount+` >= $6) AND ($7::text = '' OR (-`+amount+`, key) > (-$8::text::numeric, $7))
		ORDER BY `+order+`, key LIMIT $5`, q.Account, q.Asset, q.Since, q.Hops, q.Limit, q.MinAmount, q.After.Key, string(cmp.Or(q.After.Amount, "0")))
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (transfer query.Transfer, err error) {
		var document []byte
		var hop int
		if err = row.Scan(&document, &hop); err == nil {
			err = json.Unmarshal(document, &transfer)
		}
		transfer.Hop = hop
		return transfer, err
	})
}
