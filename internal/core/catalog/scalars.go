package catalog

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

// Scalars are read from their text, not as YAML would type them, so quotes change nothing.

const maxNameBytes = 1024

// id returns "" for an absent or faulty id.
func (v value) id() string {
	if v.absent() {
		return ""
	}
	if v.node.Kind != yaml.ScalarNode {
		v.mustBe("an id")
		return ""
	}
	if err := intake.CheckID(v.node.Value); err != nil {
		v.problem("%v", err)
		return ""
	}
	return v.node.Value
}

// ids reads a list of distinct ids.
func (v value) ids(limit int) (ids []string) {
	seen := map[string]bool{}
	for _, element := range v.atMost(limit, v.list()) {
		id := element.id()
		switch {
		case element.absent():
			element.mustBe("an id")
		case id != "" && seen[id]:
			element.problem("repeats %q", id)
		}
		seen[id] = true
		ids = append(ids, id)
	}
	return ids
}

func (v value) name() Name {
	if v.absent() {
		return nil
	}
	if v.node.Kind != yaml.MappingNode {
		return Name{"": v.text()}
	}
	var name Name
	for _, translation := range v.byID() {
		if name == nil {
			name = Name{}
		}
		name[translation.key] = translation.text()
	}
	return name
}

func (v value) text() string {
	switch {
	case v.absent() || v.node.Kind != yaml.ScalarNode:
		v.mustBe("text")
	case len(v.node.Value) > maxNameBytes:
		v.problem("is %d bytes long, and the most is %d", len(v.node.Value), maxNameBytes)
	case strings.ContainsFunc(v.node.Value, unicode.IsControl):
		v.problem("contains a line break or another control character")
	}
	return v.node.Value
}

var (
	decimal     = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	leadingZero = regexp.MustCompile(`^-?0\d`)
)

// numeral returns a decimal number's text, or "" if the value is none. YAML's versions disagree on
// whether 010 is ten or eight, so that is none.
func (v value) numeral() string {
	text := strings.ReplaceAll(strings.TrimPrefix(v.node.Value, "+"), "_", "")
	if !decimal.MatchString(text) || leadingZero.MatchString(text) {
		return ""
	}
	return text
}

func (v value) mustBeNumber(want string) {
	if leadingZero.MatchString(v.node.Value) {
		want += " with no leading zero"
	}
	v.mustBe(want)
}

func (v value) whole(least, most, byDefault int64) int64 {
	if v.absent() {
		return byDefault
	}
	numeral := v.numeral()
	if n, ok := intake.ParseWhole([]byte(numeral)); numeral != "" && ok && least <= n && n <= most {
		return n
	}
	v.mustBeNumber(fmt.Sprintf("a whole number from %d to %d", least, most))
	return byDefault
}

func (v value) integer(least, most, byDefault int) int {
	return int(v.whole(int64(least), int64(most), int64(byDefault)))
}

func (v value) amount(byDefault int64) int64 { return v.whole(1, commands.MaxAmount, byDefault) }

func (v value) number(least, most float64) (n float64, ok bool) {
	if v.absent() {
		return 0, false
	}
	n, err := strconv.ParseFloat(v.numeral(), 64)
	if err != nil || n < least || n > most {
		v.mustBeNumber(fmt.Sprintf("a number from %.0f to %.0f", least, most))
		return 0, false
	}
	return cmp.Or(n, 0), true // −0 and 0 have one hash
}

// chance reads a probability above 0 exactly, so that the printed odds are the real ones.
func (v value) chance() Chance {
	if v.absent() {
		return 0
	}
	n, _ := strconv.ParseFloat(v.numeral(), 64)
	billionths := math.Round(n * float64(Certain))
	if n <= 0 || n > 1 || billionths/float64(Certain) != n {
		v.mustBeNumber("a number above 0 and up to 1, with at most 9 decimals")
		return 0
	}
	return Chance(billionths)
}

// oneOf reads a word. The first is the default.
func oneOf[W ~string](v value, words ...W) W {
	if v.absent() {
		return words[0]
	}
	if !slices.Contains(words, W(v.node.Value)) {
		want := string(words[0])
		for _, word := range words[1 : len(words)-1] {
			want += ", " + string(word)
		}
		v.mustBe(want + " or " + string(words[len(words)-1]))
	}
	return W(v.node.Value)
}

func (v value) flag() bool {
	if v.absent() {
		return false
	}
	switch strings.ToLower(v.node.Value) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		v.mustBe("true or false")
	}
	return false
}

var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 Z07:00", time.DateOnly,
}

// time refuses a time of day with no zone, which its writer may have meant as local.
func (v value) time() time.Time {
	if v.absent() {
		return time.Time{}
	}
	for _, layout := range timeLayouts {
		t, err := time.Parse(layout, strings.ToUpper(v.node.Value))
		if t = t.UTC(); err == nil && t.Year() >= 1970 && t.Year() <= 9999 {
			return t
		}
	}
	v.mustBe("a time since 1970 with its zone, such as 2030-01-31T09:00:00+09:00")
	return time.Time{}
}
