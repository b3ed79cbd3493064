package query

import (
	"cmp"
	"math/big"
)

// Total is a whole number in decimal, since a sum of amounts can pass what JSON parsers and int64
// hold.
type Total string

// Int returns the total as a number. The empty total is 0.
func (t Total) Int() *big.Int {
	if n, ok := new(big.Int).SetString(string(t), 10); ok {
		return n
	}
	return new(big.Int)
}

func (t Total) Plus(other Total) Total { return Total(new(big.Int).Add(t.Int(), other.Int()).String()) }
func (t Total) minus(other Total) Total {
	return Total(new(big.Int).Sub(t.Int(), other.Int()).String())
}

// compare orders totals that are not negative.
func (t Total) compare(other Total) int {
	return cmp.Or(cmp.Compare(len(t), len(other)), cmp.Compare(t, other))
}
