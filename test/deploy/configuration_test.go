package deploy_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	helpFlag    = regexp.MustCompile(`(?m)^ {2,6}(?:-\w, )?--([a-z-]+)`)
	helpDefault = regexp.MustCompile(`(?m)^ {2,6}--([a-z-]+)=(?:"([^"]*)"|([0-9]\S*))`)
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*(?: [a-z-]+)*)  `)
	manualRow   = regexp.MustCompile("(?m)^\\| `--([a-z-]+)[^|]*\\| ([^|]*)\\|")
)

func flagsIn(text string, pattern *regexp.Regexp) (names []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if match[1] != "help" && match[1] != "version" {
			names = append(names, match[1])
		}
	}
	return names
}

func TestTheManualHasEveryFlagAndItsDefault(t *testing.T) {
	t.Parallel()
	sections := map[string]string{}
	for _, section := range strings.Split(read(t, "docs/configuration.md"), "\n## ") {
		heading, body, _ := strings.Cut(section, "\n")
		sections[strings.Trim(heading, "`")] = body
	}
	overview, common := help(t, "satchel"), sections["Every program"]
	programs := []string{"processor", "projector", "gateway"}
	for _, match := range helpCommand.FindAllStringSubmatch(overview, -1) {
		programs = append(programs, "satchel "+match[1])
	}
	assert.Contains(t, programs, "satchel topics apply")

	for _, program := range programs {
		text, manual := help(t, strings.Fields(program)...), common+sections[program]
		flags := flagsIn(text, helpFlag)
		assert.ElementsMatch(t, flags, flagsIn(manual, manualRow), program)
		for _, flag := range flags {
			assert.Contains(t, text, "$SATCHEL_"+strings.ToUpper(strings.ReplaceAll(flag, "-", "_")), program)
		}
		rows := manualRow.FindAllStringSubmatch(manual, -1)
		for _, match := range helpDefault.FindAllStringSubmatch(text, -1) {
			value := "`" + match[2] + match[3] + "`"
			found := slices.ContainsFunc(rows, func(row []string) bool { return row[1] == match[1] && strings.Contains(row[2], value) })
			assert.True(t, found, "%s: the default of --%s is %s", program, match[1], value)
		}
	}
}
