package query

import (
	"cmp"
	"fmt"
	"math/big"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// Total is a whole number in decimal, since a sum of amounts can pass what JSON parsers and int64
// hold. It is stored as a Decimal128, which is exact to 34 digits.
type Total string

// UnmarshalBSONValue reads a Decimal128.
func (t *Total) UnmarshalBSONValue(kind byte, data []byte) error {
	decimal, ok := bson.RawValue{Type: bson.Type(kind), Value: data}.Decimal128OK()
	if !ok {
		return fmt.Errorf("a total is stored as %s, not as a decimal", bson.Type(kind))
	}
	*t = Total(decimal.String())
	return nil
}

// Int returns the total as a number. The empty total is 0.
func (t Total) Int() *big.Int {
	if n, ok := new(big.Int).SetString(string(t), 10); ok {
		return n
	}
	return new(big.Int)
}

func (t Total) plus(other Total) Total { return Total(new(big.Int).Add(t.Int(), other.Int()).String()) }
func (t Total) minus(other Total) Total {
	return Total(new(big.Int).Sub(t.Int(), other.Int()).String())
}

// compare orders totals that are not negative.
func (t Total) compare(other Total) int {
	return cmp.Or(cmp.Compare(len(t), len(other)), cmp.Compare(t, other))
}
