package store

import "context"

// Allowance bounds the bytes that a transaction's reads return, which the keys alone do not tell.
// It serves one goroutine.
type Allowance struct{ Most, Spent int }

type allowanceKey struct{}

// WithAllowance returns a context whose reads are charged to an allowance.
func WithAllowance(ctx context.Context, allowance *Allowance) context.Context {
	return context.WithValue(ctx, allowanceKey{}, allowance)
}

// Spend charges ctx's allowance, if it has one, and fails with ErrOverAllowance once that is passed.
// A Tx calls it with the rough size of each document as it reads, and stops at the first error.
func Spend(ctx context.Context, bytes int) error {
	allowance, ok := ctx.Value(allowanceKey{}).(*Allowance)
	if !ok {
		return nil
	}
	if allowance.Spent += bytes; allowance.Spent > allowance.Most {
		return ErrOverAllowance
	}
	return nil
}
