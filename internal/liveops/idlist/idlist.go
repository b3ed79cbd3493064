// Package idlist reads a list of players' ids as a spreadsheet saves it.
package idlist

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/satchel/satchel/internal/core/intake"
)

const (
	// MaxBytes is of the text as UTF-8: over a million UUIDs.
	MaxBytes = 64 << 20
	// headRows is how far down a header may be, below titles.
	headRows = 20
)

// List is the different ids of a file, in its order.
type List struct {
	IDs []ID
	// Repeats counts the rows whose id came earlier.
	Repeats int
	// Skipped has the lines that are not blank and gave no id: titles, and rows whose cell is empty.
	Skipped []int
}

// ID is a player's id, and the line that it is first on.
type ID struct {
	PlayerID string `json:"playerId"`
	Line     int    `json:"line"`
}

var (
	// A heading is compared in lower case, with letters and digits alone. The first pattern wins over the second.
	plainHeading = regexp.MustCompile(`^playerids?$`)
	otherHeading = regexp.MustCompile(`^(ids?|uids?|players?|users?|userids?|recipients?|to)$`)
	// A spreadsheet shows a long number so, and saves what it shows.
	rounded = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$`)
	// A formula is how some exports keep a long number whole.
	textFormula = regexp.MustCompile(`^="(.*)"$`)
	separator   = regexp.MustCompile(`^"?sep=(.)"?\n`)
)

// Read finds the ids under a heading such as playerId, or in a file's only column. If column is
// set, it is the heading, or the column's number from 1. Any doubt is an error that names the line.
func Read(file io.Reader, column string) (List, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, textunicode.BOMOverride(transform.Nop)), MaxBytes+1))
	switch {
	case err != nil:
		return List{}, err
	case len(text) > MaxBytes:
		return List{}, fmt.Errorf("the list is over %d MiB: split it, or mail everyone with a broadcast", MaxBytes>>20)
	case bytes.IndexByte(text, 0) >= 0:
		return List{}, errors.New("the list is a workbook, or text of an unknown encoding: save it as CSV UTF-8")
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	t, err := layoutOf(text, column)
	if err != nil {
		return List{}, err
	}
	return t.list()
}

// table is a text, and where its ids are.
type table struct {
	text  []byte
	comma rune
	// column counts from 0. headerLine is 0 if there is no header, and width is the header's.
	column, headerLine, width int
	// alone says that nothing named the column, so no row may have another.
	alone bool
}

type row struct {
	line  int
	cells []string
}

// rows visits those that are not blank, without the empty cells at their ends, until visit fails.
func (t table) rows(visit func(row) error) error {
	reader := csv.NewReader(bytes.NewReader(t.text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = t.comma, -1, true, t.comma != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line, _ := reader.FieldPos(0)
		for i, cell := range cells {
			// A quote that is never closed swallows the rest of the file.
			if strings.HasSuffix(cell, "\n") && i == len(cells)-1 && int(reader.InputOffset()) == len(t.text) && !bytes.HasSuffix(bytes.TrimSpace(t.text), []byte(`"`)) {
				return fmt.Errorf("line %d opens a quote that nothing closes", line)
			}
			cells[i] = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 {
			if err := visit(row{line, cells}); err != nil {
				return err
			}
		}
	}
}

var errEnough = errors.New("enough rows")

// head leaves any fault for list to report.
func (t table) head() (head []row) {
	_ = t.rows(func(r row) error {
		if head = append(head, r); len(head) == headRows {
			return errEnough
		}
		return nil
	})
	return head
}

func layoutOf(text []byte, column string) (table, error) {
	t := table{text: text}
	if declared := separator.FindSubmatchIndex(text); declared != nil {
		t.comma, _ = utf8.DecodeRune(text[declared[2]:])
		// The line break stays, so that lines keep their numbers.
		t.text = text[declared[1]-1:]
	} else {
		t.comma = commaOf(text)
	}
	head := t.head()
	if number, err := strconv.Atoi(column); err == nil {
		if number < 1 {
			return t, errors.New("columns count from 1")
		}
		t.column = number - 1
		if len(head) > 0 && number <= len(head[0].cells) {
			if heading := fold(head[0].cells[t.column]); plainHeading.MatchString(heading) || otherHeading.MatchString(heading) {
				t.headerLine, t.width = head[0].line, len(head[0].cells)
			}
		}
		return t, nil
	}
	headings := []*regexp.Regexp{plainHeading, otherHeading}
	if column != "" {
		headings = []*regexp.Regexp{regexp.MustCompile("^" + regexp.QuoteMeta(fold(column)) + "$")}
	}
	for _, heading := range headings {
		matches := func(cell string) bool { return cell != "" && heading.MatchString(fold(cell)) }
		for i, r := range head {
			at := slices.IndexFunc(r.cells, matches)
			// Further down, a word such as "user" is data, unless only titles of one cell are above its row.
			if at < 0 || heading == otherHeading && i > 0 && (len(r.cells) == 1 || len(head[i-1].cells) > 1) {
				continue
			}
			if slices.ContainsFunc(r.cells[at+1:], matches) {
				return t, fmt.Errorf("line %d has more than one heading that could be the ids': name the column", r.line)
			}
			t.column, t.headerLine, t.width = at, r.line, len(r.cells)
			return t, nil
		}
	}
	if column != "" {
		return t, fmt.Errorf("none of the first %d rows has the heading %q", headRows, column)
	}
	t.alone = true
	return t, nil
}

// commaOf picks the separator that splits the most of the first rows. A comma comes last, since it
// is common in the cells of the other forms.
func commaOf(text []byte) rune {
	best, most := ',', 0
	for _, comma := range "\t;|," {
		count := 0
		for _, r := range (table{text: text, comma: comma}).head() {
			if len(r.cells) > 1 {
				count++
			}
		}
		// Ids such as "auth0|7" hold a bar, so only a header can show that it separates.
		if comma == '|' && !slices.ContainsFunc((table{text: text, comma: comma}).head(), func(r row) bool {
			return len(r.cells) > 1 && slices.ContainsFunc(r.cells, func(cell string) bool { return plainHeading.MatchString(fold(cell)) })
		}) {
			continue
		}
		if count > most {
			best, most = comma, count
		}
	}
	if most == 0 && bytes.Contains(text, []byte(";\n")) {
		// One column, saved with empty ones beside it.
		return ';'
	}
	return best
}

func fold(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

func (t table) list() (list List, _ error) {
	seen, heading := map[string]bool{}, ""
	err := t.rows(func(r row) error {
		var id string
		if t.column < len(r.cells) {
			id = r.cells[t.column]
		}
		if match := textFormula.FindStringSubmatch(id); match != nil {
			id = match[1]
		}
		switch {
		case r.line == t.headerLine:
			heading = id
		case r.line < t.headerLine || id == "" && !t.alone:
			list.Skipped = append(list.Skipped, r.line)
		case id == heading && !t.alone:
			// Files that were joined repeat their header.
		case rounded.MatchString(id) || len(r.cells) > t.column+1 && rounded.MatchString(id+","+r.cells[t.column+1]):
			return fmt.Errorf("line %d has %q, which a spreadsheet has rounded: format the column as text, and enter the ids again",
				r.line, intake.Echo(strings.Join(r.cells, string(t.comma))))
		case len(r.cells) > 1 && (t.alone || t.width == 1):
			return fmt.Errorf("line %d has %d columns, and no header says which has the ids: head it playerId, or name the column", r.line, len(r.cells))
		case !utf8.ValidString(id):
			return fmt.Errorf("line %d is not UTF-8: save the list as CSV UTF-8", r.line)
		case intake.CheckID(id) != nil:
			return fmt.Errorf("the id on line %d %w", r.line, intake.CheckID(id))
		case seen[id]:
			list.Repeats++
		default:
			seen[id], list.IDs = true, append(list.IDs, ID{id, r.line})
		}
		return nil
	})
	if err == nil && len(list.IDs) == 0 {
		err = errors.New("the list has no ids")
	}
	return list, err
}
