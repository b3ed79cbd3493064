package catalog

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

// The YAML library tells the line only inside its message. It leaves out line 1 and the line of an
// alias, and counts from 0 for a fault of structure.
var (
	syntaxError   = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)'`)
	badStructure  = regexp.MustCompile(`^did not find expected ([',<][^!]|key|node)`)
)

func (l *loader) reportSyntax(text []byte, err error) {
	parts := syntaxError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	problem := parts[2]
	if anchor := unknownAnchor.FindStringSubmatch(problem); anchor != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+anchor[1]))
		line = bytes.Count(before, []byte("\n")) + 1
	} else if badStructure.MatchString(problem) {
		line++
		problem += " in what starts here: check its brackets and indentation"
	}
	line = max(line, 1)
	if strings.Contains(problem, "cannot start any token") {
		problem += " (indent with spaces, not tabs, and quote text that starts with @, ` or %)"
	}
	if lines := bytes.SplitN(text, []byte("\n"), line+1); len(lines) >= line && bytes.ContainsRune(lines[line-1], '\u00a0') {
		problem += " (the line has a no-break space, which YAML does not take for a space)"
	}
	l.report(line, "not valid YAML: "+problem)
}
