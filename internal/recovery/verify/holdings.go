package verify

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// supplies maps an asset to its totals. Postings give what was minted and burned, and documents
// what is held, so the two are counted independently.
type supplies map[string]*supply

type supply struct{ minted, burned, held, owed big.Int }

func (s supplies) of(asset string) *supply {
	if s[asset] == nil {
		s[asset] = &supply{}
	}
	return s[asset]
}

func add(total *big.Int, amount int64) { total.Add(total, big.NewInt(amount)) }

func (s supplies) post(postings []events.Posting) {
	for _, posting := range postings {
		if state.Outside(posting.From) {
			add(&s.of(posting.Asset).minted, posting.Amount)
		}
		if state.Outside(posting.To) {
			add(&s.of(posting.Asset).burned, posting.Amount)
		}
	}
}

func (s supplies) merge(other supplies) {
	for asset, from := range other {
		into := s.of(asset)
		into.minted.Add(&into.minted, &from.minted)
		into.burned.Add(&into.burned, &from.burned)
	}
}

func (s supplies) holdCurrencies(balances map[string]int64) {
	for currency, balance := range balances {
		add(&s.of("currency:"+currency).held, balance)
	}
}

func (s supplies) holdItem(templateID string, quantity int64) {
	add(&s.of("item:"+templateID).held, quantity)
}

// balance reports each asset that does not add up, and returns all of them.
func (s supplies) balance(findings *findings) []Supply {
	assets := []Supply{}
	for _, asset := range slices.Sorted(maps.Keys(s)) {
		totals := s[asset]
		assets = append(assets, Supply{asset, totals.minted.String(), totals.burned.String(), totals.held.String(), totals.owed.String()})
		if due := new(big.Int).Sub(&totals.minted, &totals.burned); due.Cmp(&totals.held) != 0 {
			findings.add(Finding{
				Check: CheckConservation, Asset: asset, Expected: due.String(), Stored: totals.held.String(),
				Message: fmt.Sprintf("%v minted less %v burned is %v, but %v is held", &totals.minted, &totals.burned, due, &totals.held),
			})
		}
	}
	return assets
}

// countHoldings adds a stored document's goods to the totals, and notes the instances that it lists.
// An instance counts where its own document is, and checkHolders ties that to the lists.
func (r *run) countHoldings(document store.Stored) error {
	switch {
	case document.Profile != nil:
		r.supply.holdCurrencies(document.Profile.Currencies)
		r.countDebts(document.Profile)
		return r.list("player:"+document.Profile.PlayerID, state.Equipped, slices.Collect(maps.Values(document.Profile.Equipment)))
	case document.Chunk != nil:
		var instances []string
		for _, slot := range document.Chunk.Slots {
			if slot.InstanceID == "" {
				r.supply.holdItem(slot.TemplateID, slot.Quantity)
			} else {
				instances = append(instances, slot.InstanceID)
			}
		}
		return r.list("player:"+document.Chunk.PlayerID, state.InBag, instances)
	}
	switch d := document.Shared.(type) {
	case *state.Instance:
		if d.Location != state.Destroyed {
			r.supply.holdItem(d.TemplateID, 1)
		}
	case state.Holder:
		return r.countEscrow(d.Holds())
	}
	return nil
}

func (r *run) countEscrow(account string, goods commands.Goods) error {
	r.supply.holdCurrencies(goods.Currencies)
	for _, item := range goods.Items {
		r.supply.holdItem(item.TemplateID, item.Quantity)
	}
	return r.list(account, state.InEscrow, goods.Instances)
}

func (r *run) list(account, location string, instances []string) (err error) {
	for _, id := range instances {
		subject := sharedSubject(state.Key{Kind: state.KindInstance, ID: id})
		err = errors.Join(err, r.spool.add(record{subject: subject, side: fromHolder, body: []byte(place(account, location))}))
	}
	return err
}

func place(account, location string) string { return account + " (" + location + ")" }

// checkHolders holds a stored instance, if there is one, against the places that list it.
func (r *run) checkHolders(subject subject, stored []byte, holders []string) error {
	var want []string
	has := "it does not exist"
	if stored != nil {
		var instance stamped[events.Instance]
		if err := json.Unmarshal(stored, &instance, canonical); err != nil {
			return err
		}
		has = "it was destroyed"
		if instance.Image.Location != state.Destroyed {
			want = []string{place(instance.Image.Owner, instance.Image.Location)}
			has = "it belongs to " + want[0]
		}
	}
	if slices.Sort(holders); !slices.Equal(holders, want) {
		if holders == nil {
			holders = []string{"nobody"}
		}
		r.findings.add(Finding{Check: CheckHolder, Document: subject.document, Message: has + ", but is held by " + strings.Join(holders, " and ")})
	}
	return nil
}
