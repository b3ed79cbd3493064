package views

import (
	"context"
	"hash/crc32"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/projection"
)

const (
	tablesCollection = "tables"
	// pageRows is the mean that a table grows to keep. A page waiting to split has about twice that.
	pageRows = 100
)

// table gives each player a number. A document for each would cost an update or two for every
// event, so players share pages, by linear hashing: the table grows by splitting one page at a
// time, and the count of pages alone says where a player is.
type table struct {
	Name  string `bson:"_id"`
	Pages int    `bson:"pages"`
	Rows  int    `bson:"rows"`

	// loaded holds the pages that the batch needs, and changed the numbers of those to write.
	loaded  map[int]map[string]query.Total
	changed map[int]bool
	resized bool
}

func (t *table) pageOf(player string) int {
	span := 1 << bits.Len(uint(t.Pages))
	page := int(crc32.ChecksumIEEE([]byte(player))) & (span - 1)
	if page >= t.Pages {
		page -= span / 2
	}
	return page
}

// parentOf returns the page that a page was split from.
func parentOf(page int) int { return page - 1<<(bits.Len(uint(page))-1) }

func (t *table) pageID(page int) string { return query.Key(t.Name, strconv.Itoa(page)) }

// updateTables replaces the numbers of some players in some tables. An absent number is "", and a
// new one of "0" removes the row.
func updateTables(ctx context.Context, c projection.Copy, players map[string][]string,
	update func(table, player string, stored query.Total) query.Total,
) error {
	if len(players) == 0 {
		return nil
	}
	tables := map[string]*table{}
	for name := range players {
		tables[name] = &table{Name: name, Pages: 1, loaded: map[int]map[string]query.Total{}, changed: map[int]bool{}}
	}
	sizes, err := findByID[table](ctx, c.Collection(tablesCollection), slices.Collect(maps.Keys(tables)))
	if err != nil {
		return err
	}
	for _, size := range sizes {
		tables[size.Name].Pages, tables[size.Name].Rows = size.Pages, size.Rows
	}

	pages := c.Collection(query.PagesCollection)
	err = loadPages(ctx, pages, tables, func(t *table) (wanted []int) {
		for _, player := range players[t.Name] {
			wanted = append(wanted, t.pageOf(player))
		}
		return wanted
	})
	if err != nil {
		return err
	}
	for name, t := range tables {
		for _, player := range players[name] {
			page := t.pageOf(player)
			t.set(page, player, update(name, player, t.loaded[page][player]))
		}
	}

	err = loadPages(ctx, pages, tables, func(t *table) (splitting []int) {
		for page := t.Pages; page*pageRows < t.Rows; page++ {
			if parent := parentOf(page); parent < t.Pages {
				splitting = append(splitting, parent)
			}
		}
		return splitting
	})
	if err != nil {
		return err
	}
	for _, t := range tables {
		for t.Pages*pageRows < t.Rows {
			t.split()
		}
	}
	return saveTables(ctx, c, tables)
}

func (t *table) set(page int, player string, number query.Total) {
	rows := t.loaded[page]
	stored, present := rows[player]
	switch {
	case number == stored || number == "0" && !present:
		return
	case number == "0":
		delete(rows, player)
		t.Rows, t.resized = t.Rows-1, true
	case !present:
		t.Rows, t.resized = t.Rows+1, true
		fallthrough
	default:
		rows[player] = number
	}
	t.changed[page] = true
}

func (t *table) split() {
	child, parent := t.Pages, parentOf(t.Pages)
	t.Pages++
	t.loaded[child] = map[string]query.Total{}
	for player, number := range t.loaded[parent] {
		if t.pageOf(player) == child {
			t.loaded[child][player] = number
			delete(t.loaded[parent], player)
		}
	}
	t.changed[child], t.changed[parent] = true, true
}

// loadPages reads, in one query, those of each table's wanted pages that are not yet loaded.
func loadPages(ctx context.Context, pages *mongo.Collection, tables map[string]*table, wanted func(*table) []int) error {
	missing := map[string]map[string]query.Total{}
	for _, t := range tables {
		for _, page := range wanted(t) {
			if t.loaded[page] == nil {
				t.loaded[page] = make(map[string]query.Total, min(t.Rows, pageRows))
				missing[t.pageID(page)] = t.loaded[page]
			}
		}
	}
	found, err := findByID[query.Page](ctx, pages, slices.Collect(maps.Keys(missing)))
	for _, page := range found {
		rows := missing[page.ID]
		for row := range page.Holders() {
			rows[row.PlayerID] = row.Amount
		}
	}
	return err
}

func findByID[T any](ctx context.Context, collection *mongo.Collection, ids []string) (found []T, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	cursor, err := collection.Find(ctx, bson.M{"_id": bson.M{"$in": ids}})
	if err != nil {
		return nil, err
	}
	err = cursor.All(ctx, &found)
	return found, err
}

func saveTables(ctx context.Context, c projection.Copy, tables map[string]*table) error {
	var sizes, pages []mongo.WriteModel
	for _, t := range tables {
		if t.resized {
			sizes = append(sizes, upsert(t.Name, bson.M{"$set": bson.M{"pages": t.Pages, "rows": t.Rows}}))
		}
		for number := range t.changed {
			page, err := t.encode(number)
			if err != nil {
				return err
			}
			pages = append(pages, mongo.NewReplaceOneModel().SetFilter(bson.M{"_id": page.ID}).SetReplacement(page).SetUpsert(true))
		}
	}
	if err := write(ctx, c.Collection(tablesCollection), sizes); err != nil {
		return err
	}
	return write(ctx, c.Collection(query.PagesCollection), pages)
}

func (t *table) encode(number int) (query.Page, error) {
	var text strings.Builder
	var top query.Holder
	for player, amount := range t.loaded[number] {
		for _, part := range [...]string{player, "\t", string(amount), "\n"} {
			text.WriteString(part)
		}
		if row := (query.Holder{PlayerID: player, Amount: amount}); query.Rank(row, top) < 0 {
			top = row
		}
	}
	page := query.Page{ID: t.pageID(number), Table: t.Name, TopPlayer: top.PlayerID, Rows: text.String()}
	if page.Rows == "" {
		return page, nil
	}
	amount, err := bson.ParseDecimal128(string(top.Amount))
	page.Top = &amount
	return page, err
}
