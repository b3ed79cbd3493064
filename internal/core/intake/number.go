package intake

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/satchel/satchel/pkg/commands"
)

// numeral returns the text of a JSON number, or of a string that holds exactly one.
func (n *node) numeral() (text []byte, ok bool) {
	if n.kind == '"' {
		value := jsontext.Value(n.text)
		return n.text, value.Kind() == '0' && len(bytes.TrimSpace(value)) == len(value) && value.IsValid()
	}
	return n.text, n.kind == '0'
}

// ParseWhole returns the value of a numeral in JSON's syntax, if it is whole and at most
// commands.MaxAmount from zero. It works on the digits, so nothing is rounded, and its time does
// not depend on the exponent.
func ParseWhole(numeral []byte) (value int64, ok bool) {
	mantissa, negative := bytes.CutPrefix(numeral, []byte("-"))
	var exponent int64
	if e := bytes.IndexAny(mantissa, "eE"); e >= 0 {
		// Out of range, ParseInt gives the nearest value, which is as far from whole or small.
		exponent, _ = strconv.ParseInt(string(mantissa[e+1:]), 10, 32)
		mantissa = mantissa[:e]
	}
	if point := bytes.IndexByte(mantissa, '.'); point >= 0 {
		exponent -= int64(len(mantissa) - point - 1)
	}
	significant := bytes.TrimRight(mantissa, "0.")
	exponent += int64(bytes.Count(mantissa[len(significant):], []byte("0")))
	for _, digit := range significant {
		if digit == '.' {
			continue
		}
		if value = value*10 + int64(digit-'0'); value > commands.MaxAmount {
			return 0, false
		}
	}
	if value == 0 {
		return 0, true
	}
	for ; exponent > 0 && value <= commands.MaxAmount; exponent-- {
		value *= 10
	}
	if exponent < 0 || value > commands.MaxAmount {
		return 0, false
	}
	if negative {
		value = -value
	}
	return value, true
}

// decimalID returns the decimal text of an integer id. Plain digits may be of any size. With a
// point or an exponent they come from a float, so past 2^53−1 they may already be another's id.
func decimalID(numeral []byte) (id string, ok bool) {
	if value, whole := ParseWhole(numeral); whole {
		return strconv.FormatInt(value, 10), true
	}
	return string(numeral), !bytes.ContainsAny(numeral, ".eE")
}
