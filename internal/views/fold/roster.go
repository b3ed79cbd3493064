package fold

import (
	"context"
	"hash/crc32"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/satchel/satchel/internal/views/query"
)

// pageRows is the mean that a roster grows to keep. A page waiting to split has about twice that.
const pageRows = 100

// rosterSize is a row of query.RostersTable.
type rosterSize struct {
	Pages int `bson:"pages" json:"pages"`
	Rows  int `bson:"rows" json:"rows"`
}

// roster gives each player a number. A document for each would cost an update or two for every
// event, so players share pages, by linear hashing: the roster grows by splitting one page at a
// time, and the count of pages alone says where a player is.
type roster struct {
	name string
	rosterSize

	// loaded holds the pages that the batch needs, and changed the numbers of those to write.
	loaded  map[int]map[string]query.Total
	changed map[int]bool
	resized bool
}

func (t *roster) pageOf(player string) int {
	span := 1 << bits.Len(uint(t.Pages))
	page := int(crc32.ChecksumIEEE([]byte(player))) & (span - 1)
	if page >= t.Pages {
		page -= span / 2
	}
	return page
}

// parentOf returns the page that a page was split from.
func parentOf(page int) int { return page - 1<<(bits.Len(uint(page))-1) }

func (t *roster) pageID(page int) string { return query.Key(t.name, strconv.Itoa(page)) }

// renumbering replaces the numbers of some players in some rosters.
type renumbering struct {
	players map[string][]string
	// update is given "" for an absent number, and removes the row by returning "0".
	update func(roster, player string, stored query.Total) query.Total
}

func (r renumbering) Write(ctx context.Context, w Writer) error {
	rosters := map[string]*roster{}
	for name, players := range r.players {
		if len(players) > 0 {
			rosters[name] = &roster{name: name, rosterSize: rosterSize{Pages: 1}, loaded: map[int]map[string]query.Total{}, changed: map[int]bool{}}
		}
	}
	err := load(ctx, w, query.RostersTable, slices.Collect(maps.Keys(rosters)), func(name string, size rosterSize) { rosters[name].rosterSize = size })
	if err != nil {
		return err
	}

	err = loadPages(ctx, w, rosters, func(t *roster) (wanted []int) {
		for _, player := range r.players[t.name] {
			wanted = append(wanted, t.pageOf(player))
		}
		return wanted
	})
	if err != nil {
		return err
	}
	for name, t := range rosters {
		for _, player := range r.players[name] {
			page := t.pageOf(player)
			t.set(page, player, r.update(name, player, t.loaded[page][player]))
		}
	}

	err = loadPages(ctx, w, rosters, func(t *roster) (splitting []int) {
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
	for _, t := range rosters {
		for t.Pages*pageRows < t.Rows {
			t.split()
		}
	}
	return saveRosters(ctx, w, rosters)
}

func (t *roster) set(page int, player string, number query.Total) {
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

func (t *roster) split() {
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

// loadPages reads, in one query, those of each roster's wanted pages that are not yet loaded.
func loadPages(ctx context.Context, w Writer, rosters map[string]*roster, wanted func(*roster) []int) error {
	missing := map[string]map[string]query.Total{}
	for _, t := range rosters {
		for _, page := range wanted(t) {
			if t.loaded[page] == nil {
				t.loaded[page] = make(map[string]query.Total, min(t.Rows, pageRows))
				missing[t.pageID(page)] = t.loaded[page]
			}
		}
	}
	return load(ctx, w, query.PagesTable, slices.Collect(maps.Keys(missing)), func(id string, page query.Page) {
		rows := missing[id]
		for row := range page.Holders() {
			rows[row.PlayerID] = row.Amount
		}
	})
}

func saveRosters(ctx context.Context, w Writer, rosters map[string]*roster) error {
	var sizes, pages []Row
	for _, t := range rosters {
		if t.resized {
			sizes = append(sizes, Row{Key: t.name, Value: t.rosterSize})
		}
		for number := range t.changed {
			pages = append(pages, Row{Key: t.pageID(number), Value: t.encode(number)})
		}
	}
	if err := put(ctx, w, query.RostersTable, sizes); err != nil {
		return err
	}
	return put(ctx, w, query.PagesTable, pages)
}

func (t *roster) encode(number int) query.Page {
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
	return query.Page{Roster: t.name, Top: top.Amount, TopPlayer: top.PlayerID, Rows: text.String()}
}
