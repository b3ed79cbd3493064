package sendfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/satchel/satchel/internal/core/intake"
)

// maxDepth is more than any command nests. It bounds how often a byte is looked at again on behalf
// of the unclosed lines above it.
const maxDepth = 100

var (
	errUnreadable = errors.New("unreadable")
	errTooLong    = fmt.Errorf("%w: longer than %d KiB, the most for one command", errUnreadable, intake.MaxRecordBytes>>10)
)

// place is where a command starts. element counts from 1 within an array, and is 0 outside one.
type place struct{ line, element int }

func (p place) String() string {
	if p.element == 0 {
		return fmt.Sprintf("line %d", p.line)
	}
	return fmt.Sprintf("line %d, element %d", p.line, p.element)
}

// reader finds the JSON objects in a text, whether each has a line, has many, or is in an array.
// Unlike a JSON decoder, it carries on after a fault.
type reader struct {
	cursor
	// place is that of the command last returned.
	place   place
	inArray bool
	// mayBeClosed is set once text that could hold the array's end has been passed over.
	mayBeClosed bool
}

func newReader(input io.Reader) *reader { return &reader{cursor: newCursor(input)} }

// next returns the next command's text, valid until the next call. After an errUnreadable there
// may be more. The last error is io.EOF, or that of the input.
func (r *reader) next() ([]byte, error) {
	for {
		// A line is blank too if it holds only space of a kind that JSON lacks.
		if text, err := r.read(); len(text) > 0 || err != nil {
			return text, err
		}
	}
}

func (r *reader) read() ([]byte, error) {
	r.passPunctuation()
	if r.place.line = r.line; r.inArray {
		r.place.element++
	}
	if r.at(0) == none {
		return nil, r.end()
	}
	length, closed := r.measureObject()
	if !closed {
		return r.passFault(length)
	}
	wrapped := bytes.IndexByte(r.ahead[:length], '\n') >= 0
	next, ends := r.afterObject(length, wrapped)
	if !ends {
		return r.passFault(min(next+1, len(r.ahead)))
	}
	text := jsontext.Value(r.ahead[:length])
	if wrapped {
		if text = text.Clone(); text.Compact() != nil {
			return r.passFault(length)
		}
	}
	r.pass(next)
	return withinLimit(text)
}

func withinLimit(text []byte) ([]byte, error) {
	if len(text) > intake.MaxRecordBytes {
		return nil, errTooLong
	}
	return text, nil
}

// passPunctuation moves over space, and over the brackets and commas of an array of commands.
func (r *reader) passPunctuation() {
	for r.passSpace(); ; r.passSpace() {
		switch b := r.at(0); {
		case b == '[' && !r.inArray && r.opensArray():
			r.inArray, r.mayBeClosed = true, false
		case b == ']' && r.inArray:
			r.inArray, r.place.element = false, 0
		case b == ',' && r.inArray:
		default:
			return
		}
		r.pass(1)
	}
}

// opensArray tells an array of commands from a bad line that starts with a bracket.
func (r *reader) opensArray() bool {
	first := r.at(r.afterSpace(1, false))
	return first == '{' || first == ']' || first == '\n'
}

func (r *reader) end() error {
	if err := r.failure(); err != nil {
		return err
	}
	if r.inArray && !r.mayBeClosed {
		r.inArray = false
		return fmt.Errorf("%w: the array has no closing ]: the file may have been cut short", errUnreadable)
	}
	return io.EOF
}

// measureObject follows the brackets of the object at the cursor, until it closes or plainly will not.
func (r *reader) measureObject() (length int, closed bool) {
	if r.at(0) != '{' {
		return 0, false
	}
	depth, previous, inString, escaped := 0, int(':'), false, false
	for ; r.at(length) != none; length++ {
		switch b := r.at(length); {
		case inString && b == '\n':
			return length + 1, false
		case inString:
			inString, escaped = escaped || b != '"', !escaped && b == '\\'
		case isSpace(b) || b == '\n':
		case b == '{' || b == '[':
			if depth++; depth > maxDepth || previous != ':' && previous != ',' && previous != '[' {
				return length + 1, false
			}
			previous = b
		case b == '}' || b == ']':
			if depth, previous = depth-1, b; depth == 0 {
				return length + 1, true
			}
		default:
			inString, previous = b == '"', b
		}
	}
	return length, false
}

// afterObject looks past an object and its comma. The object does not end there if more of it
// follows: a stray brace must not send half a command.
func (r *reader) afterObject(length int, wrapped bool) (offset int, ends bool) {
	if offset = r.afterSpace(length, false); r.at(offset) == ',' {
		offset = r.afterSpace(offset+1, wrapped)
	}
	b := r.at(offset)
	return offset, b == none || b == '\n' || b == '{' || b == ']' && r.inArray
}

// passFault gives up the rest of the line, and the lines that are indented under it. The fault is
// within the first length bytes.
func (r *reader) passFault(length int) ([]byte, error) {
	end := r.lineEnd()
	if err := r.failure(); err != nil && end == len(r.ahead) {
		return nil, err
	}
	first := bytes.Clone(bytes.TrimSpace(r.ahead[:end]))
	cause := r.syntaxError(r.ahead[:length])
	indent, last := r.indent, r.line
	r.passLine()
	if len(first) > 0 && bytes.ContainsAny(first[len(first)-1:], "{[,") {
		for r.passSpace(); r.at(0) != none && (r.indent > indent || r.at(0) == '}'); r.passSpace() {
			last = r.line
			r.passLine()
		}
	}
	switch {
	case r.inArray || last > r.place.line:
		r.mayBeClosed = true
		return nil, fmt.Errorf("%w: %s: nothing from here to the end of line %d was sent", errUnreadable, cause, last)
	case end == maxAhead:
		return nil, errTooLong
	}
	return withinLimit(first) // The parser of commands says what is wrong with it.
}

func (r *reader) syntaxError(text []byte) string {
	if len(text) == maxAhead {
		return fmt.Sprintf("longer than %d KiB", intake.MaxRecordBytes>>10)
	}
	_, err := jsontext.NewDecoder(bytes.NewReader(text)).ReadValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := r.line + bytes.Count(text[:syntax.ByteOffset], []byte("\n"))
		return fmt.Sprintf("not valid JSON on line %d (%v)", line, syntax.Err)
	}
	return "not one JSON object"
}
