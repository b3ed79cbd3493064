package catalog

import (
	"fmt"

	"github.com/satchel/satchel/internal/core/format"
)

// need is a format, and the first place in a file that asks for it.
type need struct {
	format format.Format
	path   string
	line   int
}

// Format is the least format that a namespace needs to take this catalog. Past format 1, the first
// release would refuse the file.
func (c *Catalog) Format() format.Format { return max(c.needs.format, format.One) }

// FormatCause names the first thing in the file that needs a Format past 1.
func (c *Catalog) FormatCause() string {
	return fmt.Sprintf("%s on line %d", c.needs.path, c.needs.line)
}

// Suits returns why a namespace at a format cannot take this catalog.
func (c *Catalog) Suits(active format.Format) error {
	if c.Format() <= active {
		return nil
	}
	return active.Allow("the catalog's "+c.FormatCause(), c.Format())
}

// needsTwo notes a value that the first release refuses.
func (v value) needsTwo() {
	if v.needs.format < format.Two || v.line < v.needs.line {
		v.needs = need{format.Two, v.path, v.line}
	}
}
