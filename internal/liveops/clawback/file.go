package clawback

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

const preamble = `# A plan for "satchel clawback run". Delete or change any line but the one that starts with plan.
# Each applies at most once.
#   take    removes the goods, as far as they are still there
#   charge  removes them, and makes the rest a debt
#   give    pays them back
# take/2 is the second take of an asset from an account, after that of an earlier plan.
`

// Write prints the plan as the text that [Read] takes.
func (p *Plan) Write(w io.Writer) error {
	heading, err := json.Marshal(p.Heading)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%splan %s\n", preamble, printable(string(heading)))
	for i, line := range p.Lines {
		if i == 0 || line.Player != p.Lines[i-1].Player {
			fmt.Fprintf(out, "\n# %s\n", line.title())
		}
		fmt.Fprintln(out, line)
	}
	if len(p.Forgiven) > 0 {
		fmt.Fprint(out, "\n# Forgiven: these players used up tainted goods that they had paid for. Remove a # to charge one.\n")
	}
	for _, line := range p.Forgiven {
		fmt.Fprintln(out, "#", line)
	}
	return out.Flush()
}

// Edited reports whether lines were added, deleted or changed. A later plan differs by those too.
func (p *Plan) Edited() bool { return p.Digest != p.digest() }

// digest is the same in any order of the lines.
func (p *Plan) digest() string {
	var sum uint32
	for _, line := range p.Lines {
		sum += crc32.ChecksumIEEE([]byte(line.String()))
	}
	return fmt.Sprintf("%08x", sum)
}

func (l Line) title() string {
	switch {
	case l.Player == "":
		return "Vaults"
	case l.Exploiter:
		return word(l.Player) + ", whose commands were selected"
	}
	return word(l.Player)
}

// String is the line as a plan's file has it.
func (l Line) String() string {
	verb := string(l.Verb)
	if l.Earlier > 0 {
		verb += fmt.Sprint("/", l.Earlier+1)
	}
	text := fmt.Sprintf("%-6s %s %d %s", verb, word(l.Account), l.Amount, word(l.Asset))
	if l.InstanceID != "" {
		text += " " + word(l.InstanceID)
	}
	return text
}

// word quotes an id that would not read back, or not show, as it is.
func word(id string) string {
	if strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(` "#`, r) }) {
		return strconv.Quote(id)
	}
	return id
}

// printable escapes what a terminal would not show of some JSON.
func printable(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) || r > 0xffff {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		}
	}
	return escaped.String()
}

const maxLineBytes = 16 << 10

// Read takes a plan as an editor saved it. An error names the line.
func Read(r io.Reader) (*Plan, error) {
	plan, number := &Plan{}, 0
	lines := bufio.NewScanner(transform.NewReader(r, textunicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		// Some editors end lines with a lone carriage return.
		for text := range strings.SplitSeq(lines.Text(), "\r") {
			number++
			if err := plan.readLine(strings.TrimSpace(text), number); err != nil {
				return nil, fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d: it is longer than %d KiB, so this is not a plan", number+1, maxLineBytes>>10)
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	return plan, plan.Check()
}

var laterVerb = regexp.MustCompile(`^(.*)/([1-9][0-9]{0,5})$`)

func (p *Plan) readLine(text string, number int) error {
	if text == "" || text[0] == '#' {
		return nil
	}
	heading, isHeading := strings.CutPrefix(text, "plan")
	switch headed := !p.Selection.isEmpty(); {
	case !headed && !isHeading:
		return errors.New(`a plan starts with the line "plan {...}" that "satchel clawback plan" printed`)
	case headed && isHeading:
		return errors.New("a second plan starts here: keep each in a file of its own")
	case isHeading:
		if err := json.Unmarshal([]byte(heading), &p.Heading, json.RejectUnknownMembers(true)); err != nil {
			return fmt.Errorf("the heading has been changed: %w", err)
		}
		return nil
	}
	words, err := split(text)
	if err != nil {
		return err
	}
	if len(words) != 4 && len(words) != 5 {
		return fmt.Errorf("it has %d words, and needs a verb, an account, an amount, an asset and perhaps an instance", len(words))
	}
	line := Line{Verb: Verb(strings.ToLower(words[0])), Account: words[1], Asset: words[3], InstanceID: strings.Join(words[4:], ""), Number: number}
	if parts := laterVerb.FindStringSubmatch(string(line.Verb)); parts != nil {
		nth, _ := strconv.Atoi(parts[2])
		line.Verb, line.Earlier = Verb(parts[1]), nth-1
	}
	if line.Amount, err = strconv.ParseInt(words[2], 10, 64); err != nil {
		return fmt.Errorf("the amount %q is not a whole number in plain digits", words[2])
	}
	p.Lines = append(p.Lines, line)
	return nil
}

// split returns the words before any comment.
func split(text string) (words []string, err error) {
	for ; text != "" && text[0] != '#'; text = strings.TrimSpace(text) {
		next := text
		if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
			next = text[:end]
		}
		value := next
		if text[0] == '"' {
			if next, err = strconv.QuotedPrefix(text); err != nil {
				return nil, errors.New("a quotation is not closed, or has a bad escape")
			}
			value, _ = strconv.Unquote(next)
		} else if word(next) != next {
			return nil, fmt.Errorf("%q has a character that must be inside quotation marks", next)
		}
		words, text = append(words, value), text[len(next):]
	}
	return words, nil
}

// Check refuses a plan with any line that could not be run, so that none of it is.
func (p *Plan) Check() error {
	if p.Selection.isEmpty() || len(p.Lines) > 0 && (p.Player == "" || p.RequestID == "") {
		return errors.New(`there is no line "plan {...}" as "satchel clawback plan" printed it`)
	}
	if err := p.Selection.Check(); err != nil {
		return err
	}
	seen := map[string]int{}
	for _, line := range p.Lines {
		if err := line.check(); err != nil {
			return fmt.Errorf("line %d: %w", line.Number, err)
		}
		if earlier, twice := seen[line.key()]; twice {
			return fmt.Errorf("line %d: line %d has the same verb, account and asset: make them one", line.Number, earlier)
		}
		seen[line.key()] = line.Number
	}
	return nil
}

// key leaves out the amount, so that a line which is changed after it has run does not run again.
func (l Line) key() string {
	return strings.Join([]string{string(l.Verb), l.Account, l.Asset, l.InstanceID}, "\x00")
}

func (l Line) check() error {
	kind := kindOf(l.Account)
	switch {
	case !slices.Contains(verbs, l.Verb):
		return fmt.Errorf("%q is not take, charge or give", l.Verb)
	case !slices.Contains([]string{playerKind, mailKind, tradeKind, orderKind, guildKind}, kind):
		return fmt.Errorf("the account %q has none of player:, mail:, trade:, order: or guild: at its start", l.Account)
	case kind != playerKind && l.Verb != Take && (l.Verb != Give || kind != guildKind || l.InstanceID != ""):
		return fmt.Errorf("%s needs a player's account, not %q", l.Verb, l.Account)
	case l.Amount < 1 || l.Amount > commands.MaxAmount:
		return fmt.Errorf("the amount %d is not from 1 to %d: to do nothing, delete the line", l.Amount, int64(commands.MaxAmount))
	case kindOf(l.Asset) != "currency" && kindOf(l.Asset) != "item":
		return fmt.Errorf("the asset %q has neither currency: nor item: at its start", l.Asset)
	case l.InstanceID != "" && (l.Amount != 1 || l.Verb == Charge || kindOf(l.Asset) != "item"):
		return fmt.Errorf("%q would be an instance, of which 1 item can be taken or given: start a comment with #", l.InstanceID)
	}
	for text, id := range map[string]string{l.Account: idOf(l.Account), l.Asset: idOf(l.Asset), l.InstanceID: l.InstanceID} {
		if err := intake.CheckID(id); err != nil && text != "" {
			return fmt.Errorf("the id in %q %w", text, err)
		}
	}
	return nil
}
