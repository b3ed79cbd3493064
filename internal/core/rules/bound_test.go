package rules_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func TestGoodsLeftUntouchedKeepTheBindingOfTheirLastDefinition(t *testing.T) {
	g := newGame(t)
	var history []*catalog.Catalog
	use := func(text string) {
		g.useCatalog(text)
		for _, earlier := range history {
			g.catalog.Follow(earlier)
		}
		history = append(history, g.catalog)
	}
	use("{currencies: {gold: {}}, items: {medal: {}, ore: {bound: true}}}")
	for _, goods := range []commands.Goods{gold(1), items("medal", 1), items("ore", 1)} {
		g.must("p1", commands.Grant(goods))
	}
	use("{currencies: {gold: {bound: true}}, items: {medal: {bound: true}, ore: {}}}")
	use("currencies: {gem: {}}")
	for _, goods := range []commands.Goods{gold(1), items("medal", 1)} {
		require.ErrorIs(t, g.send("p1", commands.MailSend{To: "p2", Goods: goods}).Data.Error, events.ItemBound)
	}
	g.must("p1", commands.MailSend{To: "p2", Goods: items("ore", 1)})
}
