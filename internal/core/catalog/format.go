package catalog

import "github.com/satchel/satchel/internal/core/format"

// Format is the least format that a namespace needs to take this catalog. Past format 1, the first
// release would refuse the file.
func (c *Catalog) Format() format.Format { return max(c.needs, format.One) }

// needsTwo notes something that the first release refuses.
func (l *loader) needsTwo() { l.needs = max(l.needs, format.Two) }
