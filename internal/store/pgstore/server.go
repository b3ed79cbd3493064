package pgstore

import (
	"context"
	"fmt"

	"github.com/satchel/satchel/internal/store"
)

const oldestVersion = 16_0000

// CheckServer implements store.Database. A standby counts as an outage, since it may be promoted.
func (s *Store) CheckServer(ctx context.Context) (warnings []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var version int
	var encoding string
	var readOnly, asynchronous, fsync, autovacuum bool
	err = s.pool.QueryRow(ctx, `SELECT current_setting('server_version_num')::integer, current_setting('server_encoding'),
		current_setting('transaction_read_only')::boolean, current_setting('synchronous_commit') = 'off',
		current_setting('fsync')::boolean, current_setting('autovacuum')::boolean`,
	).Scan(&version, &encoding, &readOnly, &asynchronous, &fsync, &autovacuum)
	switch {
	case err != nil:
		return nil, err
	case version < oldestVersion:
		return nil, fmt.Errorf("%w: PostgreSQL %d is older than 16", store.ErrUnsuitableServer, version/1_0000)
	case encoding != "UTF8":
		return nil, fmt.Errorf("%w: the database's encoding is %s, which cannot hold every id; "+
			"make one with CREATE DATABASE … ENCODING 'UTF8' TEMPLATE template0", store.ErrUnsuitableServer, encoding)
	case readOnly:
		s.pool.Reset() // the next connection may find the primary
		return nil, store.ErrReadOnly
	}
	if asynchronous {
		warnings = append(warnings, "PostgreSQL has synchronous_commit=off, which could lose answered commands; Satchel turns it on for its own transactions")
	}
	if !fsync {
		warnings = append(warnings, "PostgreSQL has fsync=off: a power cut can lose answered commands and damage the database")
	}
	if !autovacuum {
		warnings = append(warnings, "PostgreSQL has autovacuum=off: the tables will grow and slow down unless something else vacuums them")
	}
	return warnings, nil
}
