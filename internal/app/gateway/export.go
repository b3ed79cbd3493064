package gateway

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/satchel/satchel/internal/app/gateway/access"
)

// maxExportBytes bounds an export, which is built whole so that a failure cannot cut it short.
const maxExportBytes = 16 << 20

// sheet lays a list out as a table. One item may take several rows.
type sheet[T any] struct {
	header []string
	rows   func(T) [][]string
}

func oneRowEach[T any](header []string, row func(T) []string) sheet[T] {
	return sheet[T]{header, func(item T) [][]string { return [][]string{row(item)} }}
}

type fileResponse struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

// export adds route+".csv", which holds every page that read returns.
func export[In, T any](g *gateway, route, id, summary string, layout sheet[T], read func(ctx context.Context, in *In, cursor string) (page[T], error)) {
	op := g.operation(access.Readers, http.MethodGet, route+".csv", id, summary+", as CSV")
	op.Responses = map[string]*huma.Response{
		"200": {Content: map[string]*huma.MediaType{"text/csv": {Schema: &huma.Schema{Type: huma.TypeString}}}},
	}
	huma.Register(g.api, op, func(ctx context.Context, in *In) (*fileResponse, error) {
		body, err := layout.fill(func(cursor string) (page[T], error) { return read(ctx, in, cursor) })
		if err != nil {
			return nil, g.problem(id, withCaveat(ctx, err))
		}
		return &fileResponse{"text/csv; charset=utf-8", fmt.Sprintf("attachment; filename=%q", stampOf(ctx).fileName(path.Base(route))), body}, nil
	})
}

func (s sheet[T]) fill(read func(cursor string) (page[T], error)) ([]byte, error) {
	// Without the byte order mark, Excel reads UTF-8 as the local code page.
	body := bytes.NewBufferString("\ufeff")
	table := csv.NewWriter(body)
	table.UseCRLF = true
	rows := [][]string{s.header}
	for cursor := ""; ; rows = nil {
		part, err := read(cursor)
		if err != nil {
			return nil, err
		}
		for _, item := range part.Items {
			rows = append(rows, s.rows(item)...)
		}
		if err := table.WriteAll(rows); err != nil {
			return nil, err
		}
		if body.Len() > maxExportBytes {
			return nil, huma.Error422UnprocessableEntity("The export is over 16 MiB: narrow it, or read the JSON route page by page.")
		}
		if cursor = part.Next; cursor == "" {
			return body.Bytes(), nil
		}
	}
}

// formulaStart matches where a spreadsheet would start a formula. In some locales a semicolon
// starts a new cell.
var formulaStart = regexp.MustCompile(`(^|;)([\s\p{Z}"]*[-=+@＝＋－＠])`)

// textCell keeps users' text from running as a formula, with the apostrophe that marks a cell as text.
func textCell(text string) string { return formulaStart.ReplaceAllString(text, "$1'$2") }

func timeCell(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func wholeCell[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

func priceCell(price float64) string { return strconv.FormatFloat(price, 'f', -1, 64) }
