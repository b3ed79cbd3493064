package catalog

import (
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/satchel/satchel/pkg/commands"
)

// scale lets a table's chances be worked out in whole numbers.
type scale struct {
	// points is a multiple of the total weight in which every pity step is whole too.
	points int64
	// all has every entry, and plain those without pity.
	all, plain weights
	// pitied lists the entries with pity, and counters their counters.
	pitied   []int
	counters []string
}

// weights holds running totals, one for each entry.
type weights []int64

func (w weights) total() int64 {
	if len(w) == 0 {
		return 0
	}
	return w[len(w)-1]
}

func (w weights) pick(random *rand.Rand) int {
	i, _ := slices.BinarySearch(w, random.Int64N(w.total())+1)
	return i
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// fraction is the chance in its lowest terms.
func (c Chance) fraction() (part, whole int64) {
	common := gcd(int64(c), int64(Certain))
	return int64(c) / common, int64(Certain) / common
}

// measure sets the scale, and fails if that would not fit in 64 bits.
func (t *LootTable) measure(counters []string) bool {
	s := scale{counters: counters}
	for i, entry := range t.Entries {
		plain := entry.Weight
		if entry.Pity != 0 {
			s.pitied, plain = append(s.pitied, i), 0
		}
		s.all, s.plain = append(s.all, s.all.total()+entry.Weight), append(s.plain, s.plain.total()+plain)
	}
	s.points = s.all.total()
	for _, i := range s.pitied {
		_, whole := t.Entries[i].Step.fraction()
		factor := whole / gcd(s.points, whole)
		if s.points > math.MaxInt64/2/factor {
			return false
		}
		s.points *= factor
	}
	t.scale = s
	return true
}

// Counters names the counter of each entry with pity, in order. The slice must not be changed.
// Tables that name the same counter share it.
func (t *LootTable) Counters() []string { return t.scale.counters }

// chances is the law of one draw, in points of the table's scale.
type chances struct {
	// pitied has the chance of each entry with pity, and raised whether pity has added to it.
	pitied [maxPityEntries]int64
	raised [maxPityEntries]bool
	// plain is what is left, which the other entries share by weight.
	plain int64
}

// chances is the one definition of pity, which draws and printed odds both follow. Entries are
// served in order, so a later one never takes from an earlier one.
func (t *LootTable) chances(misses []int64) chances {
	points := t.scale.points
	c := chances{plain: points}
	for k, i := range t.scale.pitied {
		entry := &t.Entries[i]
		base := entry.Weight * (points / t.scale.all.total())
		wanted := base
		if misses[k] >= entry.Pity-1 {
			wanted = points
		} else if steps := misses[k] + 2 - entry.SoftFrom; entry.Step > 0 && steps > 0 {
			part, whole := entry.Step.fraction()
			wanted += min(steps*part, whole) * (points / whole)
		}
		c.pitied[k] = min(wanted, c.plain)
		c.raised[k] = c.pitied[k] > base
		c.plain -= c.pitied[k]
	}
	return c
}

// count moves the counters on after a draw that an entry won.
func (t *LootTable) count(misses []int64, winner int) {
	for k, i := range t.scale.pitied {
		if misses[k] = min(misses[k], commands.MaxAmount-1) + 1; i == winner {
			misses[k] = 0
		}
	}
}

// Win is one prize of a draw.
type Win struct {
	// Entry is the prize's place from 0, counting the table's entries and then its drops.
	Entry int
	// Gives has each range rolled. It may share memory with the catalog.
	Gives commands.Goods
	// Loot is a table for the caller to open, or empty.
	Loot string
	// ByPity says that pity had raised the entry's chance.
	ByPity bool
}

// Draw makes one of an opening's draws: it picks an entry, if there are any, and rolls for each drop.
// misses holds the value of each of [LootTable.Counters], and is updated. random may be nil if the
// table's [Opening] is certain.
func (t *LootTable) Draw(random *rand.Rand, misses []int64) (wins []Win) {
	if len(t.Entries) > 0 {
		i, byPity := t.pick(random, misses)
		t.count(misses, i)
		wins = append(wins, Win{i, t.Entries[i].roll(random), t.Entries[i].Loot, byPity})
	}
	for i := range t.Drops {
		if drop := &t.Drops[i]; drop.Chance == Certain || random.Int64N(int64(Certain)) < int64(drop.Chance) {
			wins = append(wins, Win{Entry: len(t.Entries) + i, Gives: drop.roll(random), Loot: drop.Loot})
		}
	}
	return wins
}

func (t *LootTable) pick(random *rand.Rand, misses []int64) (entry int, byPity bool) {
	if random == nil {
		return 0, false
	}
	c := t.chances(misses)
	if !slices.Contains(c.raised[:], true) {
		return t.scale.all.pick(random), false
	}
	point := random.Int64N(t.scale.points)
	for k, i := range t.scale.pitied {
		if point -= c.pitied[k]; point < 0 {
			return i, c.raised[k]
		}
	}
	return t.scale.plain.pick(random), false
}

func (p *Prize) roll(random *rand.Rand) (goods commands.Goods) {
	if p.Least == nil {
		return p.Gives
	}
	between := func(least, most int64) int64 { return least + random.Int64N(most-least+1) }
	for _, id := range slices.Sorted(maps.Keys(p.Gives.Currencies)) {
		if amount := between(p.Least.Currencies[id], p.Gives.Currencies[id]); amount > 0 {
			if goods.Currencies == nil {
				goods.Currencies = map[string]int64{}
			}
			goods.Currencies[id] = amount
		}
	}
	for i, item := range p.Gives.Items {
		if item.Quantity = between(p.Least.Items[i].Quantity, item.Quantity); item.Quantity > 0 {
			goods.Items = append(goods.Items, item)
		}
	}
	return goods
}

// Prizes yields the table's entries and then its drops, numbered as in [Win].
func (t *LootTable) Prizes() iter.Seq2[int, *Prize] {
	return func(yield func(int, *Prize) bool) {
		for i := range t.Entries {
			if !yield(i, &t.Entries[i].Prize) {
				return
			}
		}
		for i := range t.Drops {
			if !yield(len(t.Entries)+i, &t.Drops[i].Prize) {
				return
			}
		}
	}
}
