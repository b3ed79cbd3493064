package pgstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// listing is a query of shared_documents in the order of an index, so that a late page costs what
// the first does.
type listing struct {
	// order is the sort columns, and key their values at a place.
	order string
	key   func(store.Place) []any

	conditions []string
	// ranges, if set, are conditions of which one must hold. Each is read in order, and they are merged.
	ranges    []string
	arguments []any
}

func byID() *listing {
	return &listing{order: "id", key: func(p store.Place) []any { return []any{p.ID} }}
}

// bind returns a condition with a parameter for each ?, which takes the next value.
func (l *listing) bind(condition string, values ...any) string {
	for _, value := range values {
		l.arguments = append(l.arguments, value)
		condition = strings.Replace(condition, "?", fmt.Sprint("$", len(l.arguments)), 1)
	}
	return condition
}

func (l *listing) where(condition string, values ...any) *listing {
	l.conditions = append(l.conditions, l.bind(condition, values...))
	return l
}

// sql selects a page and one row more. The server knows a body's length without reading it, so it
// sends none of the rows that store.FillPage would leave out for their size.
func (l *listing) sql(limit int) string {
	first := l.bind(" ORDER BY "+l.order+" LIMIT ?", limit+1)
	selects := slices.Clone(l.ranges)
	if selects == nil {
		selects = []string{"true"}
	}
	for i, one := range selects {
		selects[i] = "(SELECT * FROM NS.shared_documents WHERE " + strings.Join(l.conditions, " AND ") + " AND " + one + first + ")"
	}
	return l.bind(`SELECT `+documentColumns+` FROM (
			SELECT *, sum(octet_length(body)) OVER (ORDER BY `+l.order+` ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING) AS before
			FROM (`+strings.Join(selects, " UNION ALL ")+`) found
		) page WHERE before IS NULL OR before < ?`+first, store.PageBytes)
}

func page[D state.Document](ctx context.Context, s *Store, l *listing, paging store.Paging) (store.Page[D], error) {
	last, err := paging.After()
	if err != nil {
		return store.Page[D]{}, err
	}
	if last != nil {
		key := l.key(*last)
		l.where("("+l.order+") > (?"+strings.Repeat(", ?", len(key)-1)+")", key...)
	}
	var found []D
	sql := l.sql(paging.Limit)
	err = s.read(ctx, func(t *trip) {
		sharedDocuments(ctx, t, t.addTop(sql, l.arguments...), func(d D) { found = append(found, d) })
	})
	return fill(paging, found, err)
}

func fill[D state.Document](paging store.Paging, found []D, err error) (store.Page[D], error) {
	if err != nil {
		return store.Page[D]{}, err
	}
	return store.FillPage(paging, func(yield func(D, error) bool) {
		for _, document := range found {
			if !yield(document, nil) {
				return
			}
		}
	})
}
