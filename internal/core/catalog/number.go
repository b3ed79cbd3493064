package catalog

import (
	"math/big"
	"math/bits"
)

// Number is a rate. It is never negative.
type Number struct {
	// Float is good to about twelve digits, since rates are worked out with no subtraction.
	Float float64
	// Exact is nil if the fraction is too long to work out in a few seconds.
	Exact *big.Rat
}

var zero, one = ratio(0, 1), ratio(1, 1)

func ratio(part, whole int64) Number {
	return Number{float64(part) / float64(whole), big.NewRat(part, whole)}
}

func (n Number) isZero() bool { return n.Float == 0 && (n.Exact == nil || n.Exact.Sign() == 0) }

// budget is the work that is left, in steps of a few nanoseconds. It counts work and not time, so
// that a catalog gets the same answer on every machine.
type budget int64

func (b *budget) spend(steps int64) bool {
	if steps > int64(*b) {
		return false
	}
	*b -= budget(steps)
	return true
}

func words(r *big.Rat) int64 { return int64(r.Num().BitLen()+r.Denom().BitLen())/128 + 1 }

// fractionSteps is the cost of one operation, most of which goes on reducing the result.
func fractionSteps(a, b *big.Rat) int64 {
	size := words(a) + words(b)
	return size * (size + 100)
}

// exactly applies an operation if the budget allows. Short fractions always stay exact.
func (b *budget) exactly(operation func(z, x, y *big.Rat) *big.Rat, x, y *big.Rat) *big.Rat {
	const short = 4
	if x == nil || y == nil || words(x)+words(y) > short && !b.spend(fractionSteps(x, y)) {
		return nil
	}
	return operation(new(big.Rat), x, y)
}

func (b *budget) add(x, y Number) Number {
	if x.isZero() && x.Exact != nil {
		return y
	}
	return Number{x.Float + y.Float, b.exactly((*big.Rat).Add, x.Exact, y.Exact)}
}

func (b *budget) mul(x, y Number) Number {
	if x == one {
		return y
	}
	return Number{x.Float * y.Float, b.exactly((*big.Rat).Mul, x.Exact, y.Exact)}
}

func (b *budget) div(x, y Number) Number {
	return Number{x.Float / y.Float, b.exactly((*big.Rat).Quo, x.Exact, y.Exact)}
}

// powers returns 1 + x + x² + … with so many terms, by doubling.
func (b *budget) powers(x Number, terms int64) Number {
	sum, power := zero, one
	for bit := bits.Len64(uint64(terms)) - 1; bit >= 0; bit-- {
		sum, power = b.mul(sum, b.add(one, power)), b.mul(power, power)
		if terms>>bit&1 == 1 {
			sum, power = b.add(sum, power), b.mul(power, x)
		}
	}
	return sum
}
