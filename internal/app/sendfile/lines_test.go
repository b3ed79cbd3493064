package sendfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/satchel/satchel/internal/core/intake"
)

// readAll lists each line as its number and either its text or "too long".
func readAll(t *testing.T, text string) (lines []string) {
	reader := newLineReader(strings.NewReader(text))
	for {
		line, err := reader.next()
		switch {
		case errors.Is(err, io.EOF):
			return lines
		case errors.Is(err, errTooLong):
			line = []byte("too long")
		default:
			require.NoError(t, err)
		}
		lines = append(lines, fmt.Sprintf("%d %s", reader.number, line))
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
	_, err := newLineReader(io.MultiReader(strings.NewReader("half a line"), iotest.ErrReader(io.ErrClosedPipe))).next()
	require.ErrorIs(t, err, io.ErrClosedPipe)
}
