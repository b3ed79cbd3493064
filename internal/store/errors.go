package store

import (
	"errors"
	"fmt"
)

var (
	// ErrConflict means that another transaction got there first: load and decide again.
	ErrConflict = errors.New("another transaction changed the same document")
	// ErrUnmatched is the ErrConflict of a document that, in the transaction's own snapshot, is not
	// at the version given, or exists though it was to be new.
	ErrUnmatched = fmt.Errorf("%w: a document is not at the version read", ErrConflict)
	// ErrMaybeTooLarge is the ErrConflict of a batch of several commands that is so large that the
	// database may have given it up for its size. Splitting it is the surest next try.
	ErrMaybeTooLarge = fmt.Errorf("%w, or the transaction is too large", ErrConflict)
	// ErrUnsuitableServer means that waiting cannot help: the server lacks something that Satchel needs.
	ErrUnsuitableServer = errors.New("this database server cannot run Satchel")
	// ErrReadOnly is an outage that a promotion may end.
	ErrReadOnly = errors.New("PostgreSQL is a read-only standby, or has default_transaction_read_only on: " +
		"give --postgres-uri the primary, or every host and target_session_attrs=read-write")
	// ErrUnstorable means that the same batch would fail again: it is too large, breaks a
	// validator or needs a document that cannot be read.
	ErrUnstorable = errors.New("the database cannot do this")
	// ErrOverAllowance means that a read passed its context's Allowance: ask for less at once.
	ErrOverAllowance = errors.New("the transaction reads too much")
	// ErrExpired means that the database ended the transaction before its commit, most likely for
	// its age. Nothing was written, and a smaller batch may finish in time.
	ErrExpired = errors.New("the database ended the transaction")
	// ErrLockTimeout is the outage of a database that waits for locks: another transaction has held
	// one for too long. Nothing was written.
	ErrLockTimeout = errors.New("another transaction holds a lock")
	// ErrNewerFormat means that a later release wrote the database.
	ErrNewerFormat = errors.New("the database's format is newer than this release")
)

// FencedError means that partitions were taken over, by another processor or by a replay.
type FencedError struct{ Partitions []int }

func (e *FencedError) Error() string {
	return fmt.Sprintf("partitions %v have another owner", e.Partitions)
}
