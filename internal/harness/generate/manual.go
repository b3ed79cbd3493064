package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
)

func eventsPage(old string) (string, error) {
	return replaceGroup(old, "(?s)`satchel.command.rejected` \\|\n(.*?)\n\n", eachCommand("\n", func(d *rules.Definition) string {
		return fmt.Sprintf("| `%s` | `%s` |", d.Type, d.Event)
	}))
}

// commandsPage fills in the second cell of each command's row, which lists its fields.
func commandsPage(text string) (_ string, err error) {
	for _, d := range rules.Definitions() {
		if strings.HasPrefix(d.Type, "system.") {
			continue
		}
		var names []string
		for _, field := range intake.Describe(d.Read) {
			switch {
			case field.Name == "":
				names = append(names, "goods")
			case field.Required:
				names = append(names, "`"+field.Name+"`")
			default:
				names = append(names, "`"+field.Name+"`?")
			}
		}
		text, err = replaceGroup(text, "(?m)^\\| `"+regexp.QuoteMeta(d.Type)+"` \\|([^|]*)\\|", " "+strings.Join(names, ", ")+" ")
		if err != nil {
			return "", fmt.Errorf("%s has no row: %w", d.Type, err)
		}
	}
	return text, nil
}

// fingerprints pins the manual's first example of each type that has no pin. It changes no line.
func fingerprints(pins string) (string, error) {
	page, err := os.ReadFile("docs/commands.md")
	if err != nil {
		return "", err
	}
	for _, example := range regexp.MustCompile(`(?m)^\{"requestId":.*"type":.*\}$`).FindAll(page, -1) {
		request, err := rules.Parse(example)
		if err != nil || request.Invalid != nil || strings.Contains(pins, ` {"type":"`+request.Type+`"`) {
			continue
		}
		form, err := request.Canonical()
		if err != nil {
			return "", err
		}
		pins += request.Fingerprint + " " + string(form) + "\n"
	}
	return pins, nil
}
