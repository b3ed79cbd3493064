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

// maxAhead leaves room for the indentation of the largest command.
const maxAhead = 8 * intake.MaxRecordBytes

// cursor is a place in a text, which can be looked at some way ahead. It waits for no more input
// than it is asked about, so a command that is typed or piped in goes at once.
type cursor struct {
	text *bufio.Reader
	// ahead is what text has buffered.
	ahead []byte
	// line counts from 1, and indent is the width of the space that the line starts with.
	line, indent int
	pastIndent   bool
	// err is what ended the input.
	err error
}

func newCursor(input io.Reader) cursor {
	text := transform.NewReader(input, unicode.BOMOverride(transform.Nop))
	return cursor{text: bufio.NewReaderSize(text, maxAhead), line: 1}
}

// none stands for a byte past the end of the input, or too far ahead.
const none = -1

func (c *cursor) at(offset int) int {
	if offset >= len(c.ahead) && offset < maxAhead && c.err == nil {
		_, c.err = c.text.Peek(offset + 1)
		c.ahead, _ = c.text.Peek(c.text.Buffered()) // What is buffered cannot fail.
	}
	if offset >= len(c.ahead) {
		return none
	}
	return int(c.ahead[offset])
}

// failure is nil unless the input broke off.
func (c *cursor) failure() error {
	if errors.Is(c.err, io.EOF) || c.err == nil {
		return nil
	}
	return fmt.Errorf("reading line %d: %w", c.line, c.err)
}

// pass moves over bytes that have been looked at, and returns them, valid until the next look.
func (c *cursor) pass(count int) []byte {
	passed := c.ahead[:count]
	c.ahead = c.ahead[count:]
	_, _ = c.text.Discard(count) // They are buffered.
	last := passed
	if i := bytes.LastIndexByte(passed, '\n'); i >= 0 {
		c.line += bytes.Count(passed, []byte("\n"))
		last, c.indent, c.pastIndent = passed[i+1:], 0, false
	}
	if !c.pastIndent {
		text := bytes.TrimLeft(last, " \t\r")
		c.indent, c.pastIndent = c.indent+len(last)-len(text), len(text) > 0
	}
	return passed
}

func isSpace(b int) bool { return b == ' ' || b == '\t' || b == '\r' }

// afterSpace returns the first offset from this one that holds no space, nor a line's end if
// overLines is set.
func (c *cursor) afterSpace(offset int, overLines bool) int {
	for isSpace(c.at(offset)) || overLines && c.at(offset) == '\n' {
		offset++
	}
	return offset
}

func (c *cursor) passSpace() {
	for isSpace(c.at(0)) || c.at(0) == '\n' {
		c.pass(1)
	}
}

// lineEnd returns the offset at which the line ends, or maxAhead.
func (c *cursor) lineEnd() (offset int) {
	for c.at(offset) != '\n' && c.at(offset) != none {
		offset++
	}
	return offset
}

// passLine moves to the end of the line, however long.
func (c *cursor) passLine() {
	for end := c.lineEnd(); end > 0; end = c.lineEnd() {
		c.pass(end)
	}
}
