package bench

import (
	"fmt"
	"io"
	"text/tabwriter"
)

// Report is a run's figures.
type Report struct {
	Database string   `json:"database"`
	Cores    int      `json:"cores"`
	Scale    float64  `json:"scale"`
	Rounds   int      `json:"rounds"`
	Figures  []Figure `json:"figures"`
}

// Figure is one number. Rates count applied commands only.
type Figure struct {
	Measure string  `json:"measure"`
	Name    string  `json:"name"`
	Value   float64 `json:"value"`
	Unit    string  `json:"unit"`
}

const (
	perSecond    = "/s"
	times        = "x"
	percent      = "%"
	milliseconds = "ms"
	mebibytes    = "MiB"
)

func (r *Report) add(measure, name string, value float64, unit string) {
	r.Figures = append(r.Figures, Figure{measure, name, value, unit})
}

// Print writes the report as a table.
func (r *Report) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "%s, %d cores, scale %g, medians of %d\n", r.Database, r.Cores, r.Scale, r.Rounds) // Flush reports any error
	for _, f := range r.Figures {
		decimals := 1
		if f.Unit == perSecond || f.Unit == mebibytes {
			decimals = 0
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%8.*f %s\n", f.Measure, f.Name, decimals, f.Value, f.Unit)
	}
	return table.Flush()
}
