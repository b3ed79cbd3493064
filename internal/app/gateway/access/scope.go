package access

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/pkg/commands"
)

// every stands, in a scope, for the rest of a route, or for all of the game's commands.
const every = "*"

// scope is what a token may do.
type scope struct {
	Routes   []string `yaml:"routes"`
	Commands []string `yaml:"commands"`
}

func matches(pattern, route string) bool {
	prefix, open := strings.CutSuffix(pattern, every)
	return pattern == route || open && strings.HasPrefix(route, prefix)
}

func (s scope) hasRoute(route string) bool {
	return slices.ContainsFunc(s.Routes, func(pattern string) bool { return matches(pattern, route) })
}

// hasCommand lets a batch pass, which is judged by its steps.
func (s scope) hasCommand(commandType string) bool {
	return commandType == commands.Batch{}.CommandType() || slices.Contains(s.Commands, commandType) && commandType != every ||
		slices.Contains(s.Commands, every) && !intake.ForStaff(commandType)
}

// check refuses a scope with a part that could never match, which is most likely a slip.
func (s scope) check(readRoutes []string) error {
	if len(s.Routes)+len(s.Commands) == 0 {
		return errors.New("it needs routes, commands or both")
	}
	for _, pattern := range s.Routes {
		if !slices.ContainsFunc(readRoutes, func(route string) bool { return matches(pattern, route) }) {
			return fmt.Errorf("routes: %q matches no route that a token may read; write it as /openapi.json does, and allow sending with commands", pattern)
		}
	}
	for _, name := range s.Commands {
		if name != every && !slices.Contains(rules.Types(), name) {
			return fmt.Errorf("commands: %q is not a command type", name)
		}
	}
	return nil
}

var syntaxes = sync.OnceValue(func() map[string]intake.Syntax {
	all := map[string]intake.Syntax{}
	for _, definition := range rules.Definitions() {
		all[definition.Type] = definition.Syntax
	}
	return all
})

// Vouch returns a command record as the caller may send it. The processor's own parser names the
// types in it, so the two cannot read one record differently.
func (c Caller) Vouch(record []byte) ([]byte, error) {
	var barred []string
	_, err := intake.Parse(record, func(commandType string) (intake.Syntax, bool) {
		if !c.scope.hasCommand(commandType) {
			barred = append(barred, commandType)
		}
		syntax, known := syntaxes()[commandType]
		return syntax, known
	})
	switch {
	case err != nil:
		return nil, huma.Error400BadRequest(fmt.Sprintf("Nothing was sent: %v.", err))
	case len(barred) > 0:
		return nil, huma.Error403Forbidden(fmt.Sprintf("Nothing was sent: %q needs a service token whose scope names it.", intake.Echo(barred[0])))
	case c.Service == "":
		return record, nil
	}
	if record, err = c.sign(record); err != nil {
		return nil, huma.Error400BadRequest(fmt.Sprintf("Nothing was sent: %v.", err))
	}
	return record, nil
}

// sign puts a service's name before the record's actor, and leaves every other member as it was written.
func (c Caller) sign(record []byte) ([]byte, error) {
	var labelled struct {
		Actor string         `json:"actor,case:ignore"`
		Rest  jsontext.Value `json:",embed"` //nolint:staticcheck // It knows this option by its older name.
	}
	if err := json.Unmarshal(bytes.TrimPrefix(record, []byte("\ufeff")), &labelled); err != nil {
		return nil, err
	}
	if labelled.Actor != "" {
		labelled.Actor = "/" + labelled.Actor
	}
	labelled.Actor = intake.ServicePrefix + c.Service + labelled.Actor
	if err := intake.CheckID(labelled.Actor); err != nil {
		return nil, fmt.Errorf("actor, with the token's name before it, %w", err)
	}
	return json.Marshal(labelled)
}
