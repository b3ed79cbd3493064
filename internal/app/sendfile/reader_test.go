package sendfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/satchel/satchel/internal/core/intake"
)

// readAll lists each line as its number and its text, or why it is unreadable.
func readAll(t *testing.T, text string) (lines []string) {
	reader := newReader(strings.NewReader(text))
	for {
		line, err := reader.next()
		switch {
		case errors.Is(err, io.EOF):
			return lines
		case errors.Is(err, errTooLong):
			line = []byte("too long")
		case errors.Is(err, errUnreadable):
			line = []byte(err.Error())
		default:
			require.NoError(t, err)
		}
		lines = append(lines, fmt.Sprintf("%d %s", reader.place.line, line))
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "용사\n\n \t\nb\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	little, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	big, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean": clean, "CRLF": crlf, "BOM": "\ufeff" + clean, "UTF-16LE": little, "UTF-16BE": big,
		"no last newline": strings.TrimSpace(clean),
	} {
		assert.Equal(t, []string{"1 용사", "4 b"}, readAll(t, text), name)
	}
}

func TestBytesThatAreNotUTF8AreNotRepaired(t *testing.T) {
	// A repaired id would be another player's.
	for _, start := range []string{"", "\ufeff"} {
		assert.Equal(t, []string{"1 \xbf\xeb\xbb\xe7"}, readAll(t, start+"\xbf\xeb\xbb\xe7\n"))
	}
}

func TestLongLines(t *testing.T) {
	longest := strings.Repeat("x", intake.MaxRecordBytes)
	assert.Equal(t, []string{"1 " + longest, "2 too long", "3 b", "4 too long"},
		readAll(t, longest+"\r\n"+longest+longest+longest+"\nb\n"+longest+longest))
}

func TestALineCutShortByAnErrorIsNotReturned(t *testing.T) {
	_, err := newReader(io.MultiReader(strings.NewReader("half a line"), iotest.ErrReader(io.ErrClosedPipe))).next()
	require.ErrorIs(t, err, io.ErrClosedPipe)
}

func TestEveryLayoutGivesTheSameCommands(t *testing.T) {
	const a, b = `{"a":"}\"{\\","in":[{"x":1},{}]}`, `{"b":2}`
	pretty := func(text, indent string) string {
		var out bytes.Buffer
		require.NoError(t, json.Indent(&out, []byte(text), "", indent))
		return out.String()
	}
	array := "[" + a + "," + b + "]"
	for _, text := range []string{
		a + "\n" + b, a + b, a + ",\n" + b + ",\n", array, "[]\n" + array, "[" + a + "]\n[" + b + "]\n",
		"[\n" + a + ",\n" + b + "\n]\n", "[ " + a + "\n, " + b + "\n]", pretty(array, "  "), pretty(array, ""),
		pretty(a, "\t") + "\n" + pretty(b, "\t"), strings.ReplaceAll(pretty(array, "    "), "\n", "\r\n"),
	} {
		var got []string
		for _, line := range readAll(t, text) {
			_, command, _ := strings.Cut(line, " ")
			got = append(got, command)
		}
		assert.Equal(t, []string{a, b}, got, text)
	}
}

func TestABadLineCostsOnlyItself(t *testing.T) {
	const whole, good = `{"a":"x\"y","b":[{"c":1},2],"d":{}}`, `{"ok":1}`
	bad := []string{whole + "}", whole + " junk", `{"a":1},"b":2}`, "[1, 2]", "[INFO] started", "]", ","}
	for cut := 1; cut < len(whole); cut++ {
		bad = append(bad, whole[:cut], whole[cut:])
	}
	for _, line := range bad {
		refused := func(number int) string {
			if strings.HasPrefix(line, "[{") { // This one reads as a faulty array.
				return fmt.Sprintf("%d unreadable: not one JSON object: nothing from here to the end of line %[1]d was sent", number)
			}
			return fmt.Sprint(number, " ", line)
		}
		assert.Equal(t, []string{refused(1), "2 " + good, "3 " + good, refused(4), refused(5), "6 " + good},
			readAll(t, strings.Join([]string{line, good, good, line, line, good}, "\n")))
	}
}

func TestFaultsInOtherLayouts(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  \"a\": 1\n  \"b\": [\n    {\"c\":1}\n  ]\n}\n{\"ok\":1}": `^1 .*JSON on line 3.*end of line 6 was sent\|7 {"ok":1}$`,
		"{\n  \"a\": 1\n  },\n  \"b\": 2\n}\n{\"ok\":1}":               `^1 .*not one JSON object.*line 5 was sent\|6 {"ok":1}$`,
		"[\n{\"a\":\"x},\n{\"ok\":1}\n]":                               `^2 .*end of line 2 was sent\|3 {"ok":1}$`,
		"[\n{\"ok\":1},\n":                                             `^2 {"ok":1}\|3 .*no closing \]`,
		`[{"ok":1},{"a":"x},{"b":2}]`:                                  `^1 {"ok":1}\|1 .*end of line 1 was sent$`,
	} {
		assert.Regexp(t, want, strings.Join(readAll(t, text), "|"))
	}
}

func TestAnArrayOnOneLineMayBeLongerThanTheBuffer(t *testing.T) {
	element := `{"a":"` + strings.Repeat("x", 1000) + `"}`
	count := 2 * maxAhead / len(element)
	got := readAll(t, "["+strings.Repeat(element+",", count)+`{"a":"`+strings.Repeat("x", intake.MaxRecordBytes)+`"},{}]`)
	assert.Equal(t, append(slices.Repeat([]string{"1 " + element}, count), "1 too long", "1 {}"), got)
}

func TestACommandGoesWithoutWaitingForTheNext(t *testing.T) {
	for _, text := range []string{"{\"a\":1}\n", "{\n  \"a\": 1\n}\n", "[\n{\"a\":1},\n"} {
		reader := newReader(io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrClosedPipe)))
		command, err := reader.next()
		require.NoError(t, err)
		assert.JSONEq(t, `{"a":1}`, string(command))
		assert.NoError(t, reader.err, "it read on")
	}
}
