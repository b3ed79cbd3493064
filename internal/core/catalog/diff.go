package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/satchel/satchel/pkg/commands"
)

// Change is one difference between two catalogs.
type Change struct {
	// Path starts with the section and the id, as in "offers.potion.price".
	Path string `json:"path"`
	// Before is empty for what is added, and After for what is removed.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Price marks a change to what something costs or sells for.
	Price bool `json:"price,omitzero"`
}

// Diff lists what differs, in order of path. It works by reflection, so that it can miss no key.
func Diff(before, after *Catalog) (changes []Change) {
	a, b := reflect.ValueOf(before).Elem(), reflect.ValueOf(after).Elem()
	for i := range a.NumField() {
		field := a.Type().Field(i)
		switch section := keyOf(field); {
		case !field.IsExported() || field.Name == "Hash":
		case field.Type.Kind() == reflect.Map:
			changes = append(changes, diffDefinitions(section, a.Field(i), b.Field(i))...)
		default:
			changes = append(changes, diffValues(section, a.Field(i), b.Field(i))...)
		}
	}
	slices.SortFunc(changes, func(x, y Change) int { return cmp.Compare(x.Path, y.Path) })
	return changes
}

func diffDefinitions(section string, before, after reflect.Value) (changes []Change) {
	for id, old := range before.Seq2() {
		path := section + "." + id.String()
		if kept := after.MapIndex(id); !kept.IsValid() {
			changes = append(changes, Change{Path: path, Before: summaryOf(old)})
		} else if !reflect.DeepEqual(old.Interface(), kept.Interface()) {
			changes = append(changes, diffValues(path, old, kept)...)
		}
	}
	for id, added := range after.Seq2() {
		if !before.MapIndex(id).IsValid() {
			changes = append(changes, Change{Path: section + "." + id.String(), After: summaryOf(added)})
		}
	}
	return changes
}

var priceKeys = []string{"price", "sell", "repair", "takes", "cost"}

func diffValues(path string, before, after reflect.Value) (changes []Change) {
	old, now := leavesOf(before), leavesOf(after)
	all := maps.Clone(old)
	maps.Copy(all, now)
	for key := range all {
		if old[key] != now[key] {
			isPrice := slices.Contains(priceKeys, key[strings.LastIndex(key, ".")+1:])
			changes = append(changes, Change{path + key, old[key], now[key], isPrice})
		}
	}
	return changes
}

// summaryOf puts an offer's price first, where no cut can hide it.
func summaryOf(definition reflect.Value) string {
	values := leavesOf(definition)
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if part := strings.TrimPrefix(key, ".") + ": " + values[key]; key == ".price" {
			parts = slices.Insert(parts, 0, part)
		} else if key != "" {
			parts = append(parts, part)
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// leaves has, by its path, the text of each value that is set.
type leaves map[string]string

func leavesOf(v reflect.Value) leaves {
	found := leaves{}
	found.add("", v)
	return found
}

func (l leaves) add(path string, v reflect.Value) {
	if v.IsZero() && !strings.HasSuffix(path, ".price") {
		return
	}
	if text, isLeaf := leafText(v); isLeaf {
		l[path] = text
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		count := len(l)
		if l.add(path, v.Elem()); len(l) == count && path != "" {
			l[path] = "{}"
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Anonymous {
				l.add(path, value)
			} else if field.IsExported() {
				l.add(path+"."+keyOf(field), value)
			}
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			l.add(strings.TrimSuffix(path+"."+key.String(), "."), value)
		}
	case reflect.Slice:
		for i := range v.Len() {
			l.add(fmt.Sprintf("%s[%d]", path, i), v.Index(i))
		}
	default:
		l[path] = fmt.Sprint(v.Interface())
	}
}

func leafText(v reflect.Value) (text string, isLeaf bool) {
	switch value := v.Interface().(type) {
	case commands.Goods:
		return goodsText(value), true
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano), true
	case Chance:
		return strconv.FormatFloat(float64(value)/float64(Certain), 'f', -1, 64), true
	case jsontext.Value:
		return string(value), true
	case []string:
		return "[" + strings.Join(value, ", ") + "]", true
	}
	return "", false
}

func goodsText(goods commands.Goods) string {
	var parts []string
	for _, id := range slices.Sorted(maps.Keys(goods.Currencies)) {
		parts = append(parts, fmt.Sprint(goods.Currencies[id], " ", id))
	}
	for _, item := range goods.Items {
		parts = append(parts, fmt.Sprint(item.Quantity, " × ", item.TemplateID))
	}
	return cmp.Or(strings.Join(parts, " + "), "nothing")
}

func keyOf(field reflect.StructField) string { return strings.ToLower(field.Name[:1]) + field.Name[1:] }
