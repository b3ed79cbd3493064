package schemas_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
)

// edits returns, by description, every document that is one change from a JSON document: a member
// removed, an unknown member added, or a scalar replaced with one of the substitutes.
func edits(t *testing.T, document []byte, substitutes ...any) map[string][]byte {
	t.Helper()
	root, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	require.NoError(t, err)
	edited := map[string][]byte{}
	keep := func(description string) {
		edited[description], err = json.Marshal(root)
		require.NoError(t, err)
	}
	var visit func(path string, value any, set func(any))
	visit = func(path string, value any, set func(any)) {
		switch value := value.(type) {
		case map[string]any:
			for name, member := range maps.Clone(value) {
				delete(value, name)
				keep(path + "/" + name + " removed")
				value[name] = member
				visit(path+"/"+name, member, func(v any) { value[name] = v })
			}
			value["extra"] = 1
			keep(path + "/extra added")
			delete(value, "extra")
		case []any:
			for i, element := range value {
				visit(fmt.Sprintf("%s/%d", path, i), element, func(v any) { value[i] = v })
			}
		default:
			for _, substitute := range substitutes {
				set(substitute)
				keep(fmt.Sprintf("%s = %#v", path, substitute))
			}
			set(value)
		}
	}
	visit("", root, nil)
	return edited
}
