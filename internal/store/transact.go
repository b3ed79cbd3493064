package store

import (
	"context"
	"errors"
)

// transactTries allows for a stale router and a stale shard on each collection that one piece of work reads.
const transactTries = 10

// Beginner is the part of Store that starts transactions.
type Beginner interface {
	Begin(ctx context.Context) (Tx, error)
}

// Repeatable reports whether a transaction wrote nothing and a new one may succeed. Even a read
// ends so when a server has failed over or a shard's data has moved.
func Repeatable(err error) bool { return errors.Is(err, ErrConflict) || errors.Is(err, ErrExpired) }

// Transact runs work in a transaction, which work may commit, and again after a Repeatable error.
func Transact(ctx context.Context, s Beginner, work func(Tx) error) error {
	for try := 1; ; try++ {
		tx, err := s.Begin(ctx)
		if err != nil {
			return err
		}
		err = func() error {
			defer tx.Abort(ctx)
			return work(tx)
		}()
		if !Repeatable(err) || try == transactTries {
			return err
		}
	}
}

// Inspect makes one of a Tx's reads, such as Tx.Players, in a transaction of its own.
func Inspect[Q, A any](ctx context.Context, s Beginner, read func(Tx, context.Context, Q) (A, error), query Q) (answer A, err error) {
	err = Transact(ctx, s, func(tx Tx) error {
		answer, err = read(tx, ctx, query)
		return err
	})
	return answer, err
}
