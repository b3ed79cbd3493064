package catalog

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// maxAliased is how many values aliases may add. A long text counts as several.
const maxAliased = 1_000_000

// checkAliases measures what the aliases expand to without expanding them, so that the readers
// can follow them freely.
func (l *loader) checkAliases(root *yaml.Node) bool {
	const bytesPerValue = 16
	sizes := map[*yaml.Node]int{} // of each anchored node, once it has ended
	added := 0
	var measure func(*yaml.Node) (size int, ok bool)
	measure = func(node *yaml.Node) (int, bool) {
		if node.Kind == yaml.AliasNode {
			size, ended := sizes[node.Alias]
			if !ended {
				l.report(node.Line, fmt.Sprintf("the alias *%s is inside the value that it names", node.Value))
				return 0, false
			}
			if added += size; added > maxAliased {
				l.report(node.Line, fmt.Sprintf("the aliases up to here expand to more than %d values", maxAliased))
				return 0, false
			}
			return size, true
		}
		size := 1 + len(node.Value)/bytesPerValue
		for _, child := range node.Content {
			childSize, ok := measure(child)
			if !ok {
				return 0, false
			}
			size += childSize
		}
		if node.Anchor != "" {
			sizes[node] = size
		}
		return size, true
	}
	_, ok := measure(root)
	return ok
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
