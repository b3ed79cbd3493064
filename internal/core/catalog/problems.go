package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxProblems bounds the report on a file that is wrong throughout.
const maxProblems = 1000

// Problem is one fault in a catalog.
type Problem struct {
	// Line counts from 1. It is 0 for a fault of the whole file.
	Line    int
	Message string
}

// Error lists a catalog's problems in the order of their lines.
type Error struct {
	// File is empty if the catalog came from none.
	File     string
	Problems []Problem
}

// Error gives one problem a line.
func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		switch {
		case p.Line == 0:
			lines[i] = fmt.Sprintf("%s: %s", cmp.Or(e.File, "catalog"), p.Message)
		case e.File == "":
			lines[i] = fmt.Sprintf("line %d: %s", p.Line, p.Message)
		default:
			lines[i] = fmt.Sprintf("%s:%d: %s", e.File, p.Line, p.Message)
		}
	}
	return strings.Join(lines, "\n")
}

// loader reads on past a problem, so that one run finds them all.
type loader struct {
	problems []Problem
	// found counts the problems, listed or not.
	found int
	// later holds the checks that need every definition to have been read.
	later []func(*Catalog)
	// nested holds, for each loot table, the entries' references to other tables.
	nested map[string][]value
	// places says where each definition is, for the warnings.
	places map[place]value
	// warnings holds the findings that only [Check] reports.
	warnings []func(*Catalog)
	// needs is the format of the newest thing that the file has used.
	needs need
}

// place is a definition's section and id, or a key of a definition and that definition's id.
type place struct{ key, id string }

func (l *loader) report(line int, message string) {
	if l.found++; l.found <= maxProblems {
		l.problems = append(l.problems, Problem{line, message})
	}
}

func (l *loader) error(file string) *Error {
	slices.SortStableFunc(l.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	if more := l.found - maxProblems; more > 0 {
		l.problems = append(l.problems, Problem{Message: fmt.Sprintf("and %d more problems", more)})
	}
	return &Error{File: file, Problems: l.problems}
}
