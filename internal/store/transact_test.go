package store

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

// countingTx is its own Beginner.
type countingTx struct {
	Tx
	begun, aborted int
}

func (c *countingTx) Begin(context.Context) (Tx, error) {
	c.begun++
	return c, nil
}

func (c *countingTx) Abort(context.Context) { c.aborted++ }

func TestTransactRepeatsOnlyWhatWroteNothingAndMayYetSucceed(t *testing.T) {
	outage, fenced := errors.New("the commit may have landed"), &FencedError{}
	for name, c := range map[string]struct {
		failure         error
		failures, tries int
		want            error
	}{
		"a conflict":           {ErrConflict, 2, 3, nil},
		"an ended transaction": {ErrExpired, 2, 3, nil},
		"endless conflicts":    {ErrConflict, 1000, transactTries, ErrConflict},
		"an outage":            {outage, 2, 1, outage},
		"another owner":        {fenced, 2, 1, fenced},
	} {
		tx := &countingTx{}
		err := Transact(t.Context(), tx, func(Tx) error {
			require.Equal(t, tx.begun-1, tx.aborted, "%s: each try ends before the next", name)
			if tx.begun <= c.failures {
				return c.failure
			}
			return nil
		})
		require.ErrorIs(t, err, c.want, name)
		require.Equal(t, []int{c.tries, c.tries}, []int{tx.begun, tx.aborted}, name)
	}
}
