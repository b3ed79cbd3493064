package sendfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/satchel/satchel/internal/core/intake"
)

var errTooLong = fmt.Errorf("the line is longer than %d KiB, the most for one command", intake.MaxRecordBytes>>10)

// lineReader differs from bufio.Scanner in that it carries on after a line that is too long.
type lineReader struct {
	text *bufio.Reader
	// number is that of the line last returned, from 1.
	number int
	// overlong is set while the rest of a refused line has yet to be passed over.
	overlong bool
}

func newLineReader(input io.Reader) *lineReader {
	text := transform.NewReader(input, unicode.BOMOverride(transform.Nop))
	return &lineReader{text: bufio.NewReaderSize(text, intake.MaxRecordBytes+len("\r\n"))}
}

// next returns the next line that is not blank, valid until the next call, or errTooLong, or io.EOF.
func (r *lineReader) next() ([]byte, error) {
	for {
		line, err := r.text.ReadSlice('\n')
		full, rest := errors.Is(err, bufio.ErrBufferFull), r.overlong
		if err != nil && !full && (len(line) == 0 || !errors.Is(err, io.EOF)) {
			return nil, err
		}
		if r.overlong = full; rest {
			continue
		}
		r.number++
		if full {
			return nil, errTooLong
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			return line, nil
		}
	}
}
