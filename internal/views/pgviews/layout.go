package pgviews

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/satchel/satchel/internal/views/fold"
	"github.com/satchel/satchel/internal/views/query"
)

const (
	// Keys and ids sort by their bytes, whatever the database's locale.
	text = `text COLLATE "C" NOT NULL`
	// Compressing a row that the next batch replaces would cost more than it saves.
	uncompressed = `toast_tuple_target = 8160`
	// Room on the page keeps an update HOT.
	oftenUpdated = uncompressed + `, fillfactor = 50, autovacuum_vacuum_scale_factor = 0.05`
	// A vacuum marks new pages as visible, which index-only scans need.
	writtenOnce = uncompressed + `, autovacuum_vacuum_insert_scale_factor = 0.01`
)

// column is one that rows are written to, as an array.
type column struct {
	name, definition string
	// array is the type in which the values are sent, and cast what makes one the column's.
	array, cast string
	values      func([]fold.Row) any
}

func each[From, To any](all []From, convert func(From) To) []To {
	converted := make([]To, len(all))
	for i, one := range all {
		converted[i] = convert(one)
	}
	return converted
}

// field is a column that repeats part of a document, for an index or a join.
func field[Document, T any](name, definition, array, cast string, of func(Document) T) column {
	return column{name, definition, array, cast, func(rows []fold.Row) any {
		return each(rows, func(row fold.Row) T { return of(row.Value.(Document)) })
	}}
}

// layout is a table of documents: the columns key, ends and document, and then its own.
type layout struct {
	columns []column
	indexes []string
	storage string
}

var layouts = map[query.Kind]layout{
	query.Keyed:    {storage: oftenUpdated},
	query.Appended: {storage: writtenOnce},
	query.Tagged: {
		columns: []column{field("tags", "integer[] NOT NULL", "text", "::integer[]", func(t query.Tags) string {
			return "{" + strings.Join(each(t.Tags, func(tag query.Tag) string { return strconv.Itoa(int(tag)) }), ",") + "}"
		})},
		indexes: []string{"USING gin (tags)"},
		storage: writtenOnce,
	},
	query.Edges: {
		columns: []column{
			field("giver", text, "text", "", func(t query.Transfer) string { return t.From }),
			field("taker", text, "text", "", func(t query.Transfer) string { return t.To }),
			field("asset", text, "text", "", func(t query.Transfer) string { return t.Asset }),
			field("last", "timestamptz NOT NULL", "timestamptz", "", func(t query.Transfer) time.Time { return t.Last }),
		},
		indexes: []string{"(giver, asset)", "(taker, asset)"},
		storage: "fillfactor = 85",
	},
	query.Pages: {
		columns: []column{
			field("roster", text, "text", "", func(p query.Page) string { return p.Roster }),
			field("top", "numeric NOT NULL", "text", "::numeric", func(p query.Page) string { return string(cmp.Or(p.Top, "0")) }),
			field("top_player", text, "text", "", func(p query.Page) string { return p.TopPlayer }),
		},
		indexes: []string{"(roster, top DESC, top_player)"},
		storage: oftenUpdated,
	},
}

func createTable(names Names, table query.Table) string {
	name := names.Table(table.Name)
	if table.Kind == query.Runs {
		return `CREATE TABLE ` + name + ` (ends timestamptz NOT NULL, signature bigint NOT NULL,
			player ` + text + `, first ` + text + `, last ` + text + `, entries bytea STORAGE EXTERNAL NOT NULL,
			PRIMARY KEY (player, last) INCLUDE (first, signature)) WITH (` + writtenOnce + `)`
	}
	layout := layouts[table.Kind]
	// Unlike jsonb, json holds any string, one with a NUL too.
	columns := []string{`key ` + text + ` PRIMARY KEY`, `ends timestamptz`, `document json STORAGE EXTERNAL NOT NULL`}
	for _, c := range layout.columns {
		columns = append(columns, c.name+" "+c.definition)
	}
	create := fmt.Sprintf(`CREATE TABLE %s (%s) WITH (%s)`, name, strings.Join(columns, ", "), layout.storage)
	for _, index := range layout.indexes {
		create += fmt.Sprintf(`; CREATE INDEX ON %s %s`, name, index)
	}
	return create
}

// Prepare creates what a copy lacks of its tables. Only a view with a ttl pays for an index on ends.
func Prepare(ctx context.Context, pool *pgxpool.Pool, names Names, tables []query.Table, ttl time.Duration) error {
	return transact(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, names.Table("")); err != nil {
			return err
		}
		for _, table := range tables {
			// Looking first takes no lock on a table that a rival is writing.
			name, expiry := names.Table(table.Name), table.Name+".expiry"
			var exists, indexed bool
			err := tx.QueryRow(ctx, `SELECT count(*) FILTER (WHERE relname = (parse_ident($1))[2]) > 0, count(*) FILTER (WHERE relname = (parse_ident($2))[2]) > 0
				FROM pg_class WHERE relnamespace = quote_ident((parse_ident($1))[1])::regnamespace`, name, names.Table(expiry)).Scan(&exists, &indexed)
			if err != nil {
				return err
			}
			var statements []string
			if !exists {
				statements = append(statements, createTable(names, table))
			}
			if expires := table.Expires && ttl > 0; expires && !indexed {
				statements = append(statements, `CREATE INDEX `+names.Index(expiry)+` ON `+name+` (ends) WHERE ends IS NOT NULL`)
			} else if !expires && indexed {
				statements = append(statements, `DROP INDEX `+names.Table(expiry))
			}
			for _, statement := range statements {
				if _, err := tx.Exec(ctx, statement); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// expiryRows keeps each transaction of Expire short.
const expiryRows = 10_000

// Expire deletes the rows that ended over ttl ago, unless that is zero. It waits for no writer.
func Expire(ctx context.Context, pool *pgxpool.Pool, names Names, tables []query.Table, ttl time.Duration) error {
	for _, table := range tables {
		for more := table.Expires && ttl > 0; more; {
			err := transact(ctx, pool, func(tx pgx.Tx) error {
				deleted, err := tx.Exec(ctx, fmt.Sprintf(`DELETE FROM %[1]s WHERE ctid = ANY (ARRAY (
					SELECT ctid FROM %[1]s WHERE ends < $1 ORDER BY ends LIMIT $2 FOR UPDATE SKIP LOCKED))`, names.Table(table.Name)),
					time.Now().Add(-ttl), expiryRows)
				more = deleted.RowsAffected() == expiryRows
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
