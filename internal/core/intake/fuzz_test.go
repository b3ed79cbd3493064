package intake_test

import (
	"bytes"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/pkg/commands"
)

func FuzzParse(f *testing.F) {
	for _, p := range pinnedCommands(f) {
		f.Add([]byte(p.record))
	}
	f.Add([]byte(nested(33)))
	f.Add([]byte(envelope(`"TYPE":"grant","payload":{"currencies":{"\ud800":"5.0e-1","b":null}},"replyTo":"a.b"`)))
	f.Fuzz(func(t *testing.T, record []byte) {
		requirePrintable := func(text string) {
			require.True(t, utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl), "%q", text)
			require.Less(t, len(text), 600)
		}
		scratch := bytes.Clone(record)
		request, err := rules.Parse(scratch)
		require.Equal(t, record, scratch)
		if err != nil {
			requirePrintable(err.Error())
			return
		}
		clear(scratch)
		require.NoError(t, intake.CheckID(request.PlayerID))
		require.NoError(t, intake.CheckID(request.RequestID))
		require.Len(t, request.Fingerprint, 22)
		requirePrintable(request.Type)
		if request.Invalid != nil {
			requirePrintable(request.Invalid.Message)
			require.Nil(t, request.Payload)
		} else {
			record, err = request.MarshalJSON()
			require.NoError(t, err)
		}
		again, err := rules.Parse(record)
		require.NoError(t, err)
		require.Equal(t, request, again)
	})
}

func TestParseWholeAgreesWithExactArithmetic(t *testing.T) {
	numerals := rapid.Custom(func(t *rapid.T) string {
		mantissa := rapid.StringMatching(`-?(0|[1-9][0-9]{0,16}0{0,4})(\.[0-9]{0,3}0{1,3})?`).Draw(t, "mantissa")
		return fmt.Sprintf("%se%d", mantissa, rapid.IntRange(-6, 18).Draw(t, "exponent"))
	})
	for seed := range 2000 {
		numeral := numerals.Example(seed)
		exact, _ := new(big.Rat).SetString(numeral)
		value, ok := intake.ParseWhole([]byte(numeral))
		require.Equal(t, exact.IsInt() && exact.Num().CmpAbs(big.NewInt(commands.MaxAmount)) <= 0, ok, numeral)
		if ok {
			require.Equal(t, exact.Num().Int64(), value, numeral)
		}
	}
}
