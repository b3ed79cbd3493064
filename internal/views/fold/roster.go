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

	// loaded holds the pages that the batch needs, each sorted by player, and changed the numbers of those to write.
	loaded  map[int][]query.Holder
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
			rosters[name] = &roster{name: name, rosterSize: rosterSize{Pages: 1}, loaded: map[int][]query.Holder{}, changed: map[int]bool{}}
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
		// In this order, the players of a new roster go to the end of its one page.
		for _, player := range slices.Sorted(slices.Values(r.players[name])) {
			t.change(player, func(stored query.Total) query.Total { return r.update(name, player, stored) })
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

func byPlayer(a, b query.Holder) int { return strings.Compare(a.PlayerID, b.PlayerID) }

func (t *roster) change(player string, update func(stored query.Total) query.Total) {
	page := t.pageOf(player)
	rows := t.loaded[page]
	i, present := slices.BinarySearchFunc(rows, query.Holder{PlayerID: player}, byPlayer)
	var stored query.Total
	if present {
		stored = rows[i].Amount
	}
	switch number := update(stored); {
	case number == stored || number == "0" && !present:
		return
	case number == "0":
		t.loaded[page], t.Rows, t.resized = slices.Delete(rows, i, i+1), t.Rows-1, true
	case !present:
		t.loaded[page], t.Rows, t.resized = slices.Insert(rows, i, query.Holder{PlayerID: player, Amount: number}), t.Rows+1, true
	default:
		rows[i].Amount = number
	}
	t.changed[page] = true
}

func (t *roster) split() {
	child, parent := t.Pages, parentOf(t.Pages)
	t.Pages++
	rows := t.loaded[parent]
	t.loaded[child], t.loaded[parent] = nil, nil
	for _, row := range rows {
		page := t.pageOf(row.PlayerID)
		t.loaded[page] = append(t.loaded[page], row)
	}
	t.changed[child], t.changed[parent] = true, true
}

// loadPages reads, in one query, those of each roster's wanted pages that are not yet loaded.
func loadPages(ctx context.Context, w Writer, rosters map[string]*roster, wanted func(*roster) []int) error {
	type place struct {
		*roster
		number int
	}
	missing := map[string]place{}
	for _, t := range rosters {
		for _, number := range wanted(t) {
			if _, loaded := t.loaded[number]; !loaded {
				t.loaded[number], missing[t.pageID(number)] = nil, place{t, number}
			}
		}
	}
	return load(ctx, w, query.PagesTable, slices.Collect(maps.Keys(missing)), func(id string, page query.Page) {
		at := missing[id]
		at.loaded[at.number] = slices.AppendSeq(make([]query.Holder, 0, strings.Count(page.Rows, "\n")), page.Holders())
		// The first release wrote rows in any order.
		slices.SortFunc(at.loaded[at.number], byPlayer)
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
	text.Grow(32 * len(t.loaded[number]))
	for _, row := range t.loaded[number] {
		for _, part := range [...]string{row.PlayerID, "\t", string(row.Amount), "\n"} {
			text.WriteString(part)
		}
		if query.Rank(row, top) < 0 {
			top = row
		}
	}
	return query.Page{Roster: t.name, Top: top.Amount, TopPlayer: top.PlayerID, Rows: text.String()}
}
