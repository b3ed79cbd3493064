package pgstore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/store"
)

const (
	// callTimeout ends a call to a server that has stopped answering.
	callTimeout  = 20 * time.Second
	abortTimeout = time.Second
	// frozenAfter is how long a transaction may leave the server waiting before it is ended.
	frozenAfter = "8s"
	// writeTries bounds the tries of a write that has nothing to decide again.
	writeTries = 6
)

// Each statement here is written for one index. A small or new table would otherwise be scanned
// for every batch, and the planner's estimate of a large batch would start the JIT compiler.
const byIndex = `set_config('enable_seqscan', 'off', true), set_config('enable_hashjoin', 'off', true),
	set_config('enable_mergejoin', 'off', true), set_config('enable_bitmapscan', 'off', true), set_config('jit', 'off', true)`

// The limits are shorter than callTimeout, so that the server gives up first and says why. The
// memory keeps a batch's arrays out of temporary files.
const asWriter = byIndex + `, set_config('work_mem', '32MB', true),
	set_config('lock_timeout', '2s', true), set_config('statement_timeout', '15s', true),
	set_config('idle_in_transaction_session_timeout', '` + frozenAfter + `', true), ` + durably

// Any value but off waits for the disk, and is the operator's choice about standbys.
const durably = `CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`

// mode is how a transaction starts.
type mode struct{ isolation, settings string }

var (
	deciding = mode{"REPEATABLE READ", asWriter}
	writing  = mode{"READ COMMITTED", asWriter}
	reading  = mode{"REPEATABLE READ READ ONLY", byIndex}
)

// trip is statements that go to the server together. After one fails, the rest are skipped.
type trip struct {
	store *Store
	batch pgx.Batch
	// hangUp drops the connection, and with it the rows still to come.
	hangUp context.CancelFunc
}

func (t *trip) add(sql string, arguments ...any) *pgx.QueuedQuery {
	return t.batch.Queue(t.store.qualify(sql), arguments...)
}

func (t *trip) begin(m mode) {
	t.add("BEGIN ISOLATION LEVEL " + m.isolation)
	t.add("SELECT " + m.settings)
}

// addTop adds a query for the first rows in the order of an index. The planner takes related
// columns for independent, so it expects few matches, and would fetch and sort them all.
func (t *trip) addTop(sql string, arguments ...any) *pgx.QueuedQuery {
	t.add("SET LOCAL enable_sort = off")
	defer t.add("SET LOCAL enable_sort = on")
	return t.add(sql, arguments...)
}

// each has visit called with every row of a query scanned into the destinations.
func (t *trip) each(query *pgx.QueuedQuery, into []any, visit func() error) {
	query.Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := rows.Scan(into...); err != nil {
				return err
			}
			if err := visit(); err != nil {
				if errors.Is(err, store.ErrOverAllowance) {
					t.hangUp()
				}
				return err
			}
		}
		return rows.Err()
	})
}

// scan leaves the destinations alone if a query has no row.
func (t *trip) scan(query *pgx.QueuedQuery, into ...any) {
	t.each(query, into, func() error { return nil })
}

func (t *trip) commit() {
	t.add("COMMIT").Fn = func(results pgx.BatchResults) error {
		tag, err := results.Exec()
		if err != nil {
			// Kept from being classified: whatever went wrong, the outcome counts as unknown.
			return errors.New("committing: " + err.Error())
		}
		if tag.String() != "COMMIT" {
			return pgx.ErrTxCommitRollback
		}
		return nil
	}
}

// session is a connection, held from the first round trip until end.
type session struct {
	store   *Store
	timeout time.Duration
	conn    *pgxpool.Conn
	ended   bool
}

func (s *session) send(ctx context.Context, fill func(*trip)) (err error) {
	if s.ended {
		return pgx.ErrTxClosed
	}
	call, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if s.conn == nil {
		if s.conn, err = s.store.pool.Acquire(call); err != nil {
			return err
		}
	}
	t := &trip{store: s.store, hangUp: cancel}
	fill(t)
	err = s.conn.SendBatch(call, &t.batch).Close()
	switch codeOf(err) {
	case codeLockTimeout:
		s.end(ctx)
		s.store.evictFrozen(ctx)
	case codeReadOnly:
		// The next connection may find the new primary.
		s.end(ctx)
		s.store.pool.Reset()
	}
	return s.store.classify(err)
}

// end runs even if ctx has ended, since an open transaction would block the next owner.
func (s *session) end(ctx context.Context) {
	conn := s.conn
	if s.conn, s.ended = nil, true; conn == nil {
		return
	}
	if conn.Conn().PgConn().TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
		defer cancel()
		_, _ = conn.Exec(ctx, "ROLLBACK") // failing that, the pool closes the connection
	}
	conn.Release()
}

// evictFrozen ends the sessions of writers that froze halfway through a round trip. To the server
// those are active, so no timeout of PostgreSQL 16 applies, and they would keep their locks for good.
func (s *Store) evictFrozen(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, abortTimeout)
	defer cancel()
	// A failure here leaves the lock timeout to be reported, and to happen again.
	_, _ = s.pool.Exec(ctx, `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE usename = current_user AND datname = current_database() AND backend_xid IS NOT NULL
			AND state = 'active' AND wait_event_type = 'Client' AND query_start < now() - $1::text::interval
			AND pid IN (SELECT pid FROM pg_locks WHERE granted AND mode <> 'AccessShareLock'
				AND relation IN (to_regclass($2), to_regclass($3)))`,
		frozenAfter, s.prefix+"partitions", s.prefix+"shared_documents")
}

// once runs a whole transaction in one round trip.
func (s *Store) once(ctx context.Context, m mode, fill func(*trip)) error {
	session := session{store: s, timeout: callTimeout}
	defer session.end(ctx)
	return session.send(ctx, func(t *trip) {
		t.begin(m)
		fill(t)
		t.commit()
	})
}

// read finds nothing in a schema that was never prepared.
func (s *Store) read(ctx context.Context, fill func(*trip)) error {
	if err := s.once(ctx, reading, fill); codeOf(err) != codeNoSuchTable {
		return err
	}
	return nil
}

// write is durable. It tries for long enough to outlast a frozen transaction.
func (s *Store) write(ctx context.Context, fill func(*trip)) error {
	for try := 1; ; try++ {
		err := s.once(ctx, writing, fill)
		if code := codeOf(err); code != codeSerializationFailure && code != codeDeadlock && code != codeLockTimeout {
			return err
		}
		if try == writeTries {
			return fmt.Errorf("after %d tries: %w", try, err)
		}
		if err := (clock.System{}).Sleep(ctx, rand.N(time.Duration(try)*20*time.Millisecond)); err != nil {
			return err
		}
	}
}
