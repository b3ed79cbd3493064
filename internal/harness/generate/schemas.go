package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
)

// eachCommand joins a line or block for every command.
func eachCommand(separator string, text func(*rules.Definition) string) string {
	var all []string
	for _, d := range rules.Definitions() {
		all = append(all, text(d))
	}
	return strings.Join(all, separator)
}

func quoted(words []string) string {
	if len(words) == 0 {
		return "[]"
	}
	return `["` + strings.Join(words, `", "`) + `"]`
}

func requiredFields(d *rules.Definition) (names []string) {
	for _, field := range intake.Describe(d.Read) {
		if field.Required {
			names = append(names, field.Name)
		}
	}
	return names
}

// alternatives is the schema's member for fields of which exactly one must be given, if there are any.
func alternatives(d *rules.Definition) string {
	var each []string
	for _, field := range intake.Describe(d.Read) {
		if field.Alternative {
			each = append(each, fmt.Sprintf(`{"required": [%q]}`, field.Name))
		}
	}
	if len(each) == 0 {
		return ""
	}
	return ",\n      \"oneOf\": [" + strings.Join(each, ", ") + "]"
}

func payloadsSchema(old string) (string, error) {
	expiry := fmt.Sprintf(`    "expiry": {"description": "Seconds.", "type": "integer", "minimum": 1, "maximum": %d}`, intake.MaxExpirySeconds)
	return replaceGroup(old, `(?s)"\$defs": \{\n(.*)\n  \}`, eachCommand(",\n", payloadSchema)+",\n"+expiry)
}

func payloadSchema(d *rules.Definition) string {
	about := d.About
	if d.Since > format.One {
		about += fmt.Sprintf(" It needs format %d.", d.Since)
	}
	head := fmt.Sprintf("    %q: {\n      \"description\": %q,\n      ", d.Type, about)
	var properties []string
	for _, field := range intake.Describe(d.Read) {
		if field.Name == "" {
			return head + fieldSchema(field) + "\n    }"
		}
		properties = append(properties, fmt.Sprintf("        %q: {%s}", field.Name, fieldSchema(field)))
	}
	return head + `"type": "object", "additionalProperties": false, "required": ` + quoted(requiredFields(d)) + alternatives(d) +
		",\n      \"properties\": {\n" + strings.Join(properties, ",\n") + "\n      }\n    }"
}

func fieldSchema(field intake.Field) (members string) {
	switch field.Form {
	case "flag":
		members = `"type": "boolean"`
	case "time":
		members = `"type": "string", "format": "date-time", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}T"`
	case "choice":
		members = `"enum": ` + quoted(field.Choices)
	case "expiry":
		members = `"$ref": "#/$defs/expiry"`
	case "steps":
		members = fmt.Sprintf(`"type": "array", "items": {"$ref": "command.schema.json#/$defs/step"}, "minItems": 1, "maxItems": %d`, intake.MaxSteps)
	default:
		members = `"$ref": "goods.schema.json#/$defs/` + field.Form + `"`
	}
	if field.Default != 0 {
		members += fmt.Sprintf(`, "default": %d`, field.Default)
	}
	if field.Since > format.One {
		members += fmt.Sprintf(`, "description": "It needs format %d."`, field.Since)
	}
	return members
}

func commandSchema(old string) (string, error) {
	var bare []string
	for _, d := range rules.Definitions() {
		if len(requiredFields(d)) == 0 && alternatives(d) == "" {
			bare = append(bare, d.Type)
		}
	}
	choices := eachCommand(",\n", func(d *rules.Definition) string {
		return fmt.Sprintf(`        {"properties": {"type": {"const": %q}, "payload": {"$ref": "payloads.schema.json#/$defs/%[1]s"}}}`, d.Type)
	})
	return replaceGroup(old, `(?s)"typedPayload": \{\n(.*?)\n      \]`,
		`      "anyOf": [{"required": ["payload"]}, {"properties": {"type": {"enum": `+quoted(bare)+"}}}],\n      \"oneOf\": [\n"+choices)
}

// eventSchema keeps the rules that a type has, since they may say more than a definition does.
func eventSchema(text string) (string, error) {
	const rejected = "satchel.command.rejected"
	var dispatch []string
	for _, d := range slices.Concat(rules.Definitions(), []*rules.Definition{{Event: rejected}}) {
		dispatch = append(dispatch, fmt.Sprintf(
			`    {"if": {"properties": {"type": {"const": %q}}}, "then": {"properties": {"data": {"$ref": "#/$defs/%[1]s"}}}}`, d.Event))
		if last := `    "` + rejected + `": `; !strings.Contains(text, `"`+d.Event+`": `) {
			text = strings.Replace(text, last, fmt.Sprintf(`    %q: {"properties": {"command": {"const": %q}}},`, d.Event, d.Type)+"\n"+last, 1)
		}
	}
	return replaceGroup(text, `(?s)\n  "allOf": \[\n(.*?)\n  \]`, strings.Join(dispatch, ",\n"))
}
