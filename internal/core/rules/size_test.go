package rules_test

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// longID is as long as an id may be, and nearly twice that in JSON.
func longID(n int) string { return fmt.Sprintf("%s%04d", strings.Repeat(`"`, 124), n) }

// hoard is a game whose catalog stands for many patches: it has more definitions than one may.
func hoard(t *testing.T) *game {
	t.Helper()
	g := newGame(t)
	g.catalog.Bag.Slots, g.catalog.Guilds.VaultSlots = 100_000, 1000
	for n := range 1500 {
		g.catalog.Currencies[longID(n)] = &catalog.Currency{Cap: commands.MaxAmount}
		g.catalog.Items[longID(n)] = &catalog.Item{MaxStack: 1}
	}
	return g
}

func longCurrencies(from, count int) commands.Goods {
	goods := commands.Goods{Currencies: map[string]int64{}}
	for n := range count {
		goods.Currencies[longID(from+n)] = 1
	}
	return goods
}

func longItems(from, count int) (goods commands.Goods) {
	for n := range count {
		goods.Items = append(goods.Items, commands.Item{TemplateID: longID(from + n), Quantity: 1})
	}
	return goods
}

// checkStoredSize allows for what the store adds: an _id, and a {k, v} around each map entry.
func checkStoredSize[T any](t *testing.T, document T, mapEntries int) {
	t.Helper()
	var buffer bytes.Buffer
	encoder := bson.NewEncoder(bson.NewDocumentWriter(&buffer))
	encoder.UseJSONStructTags()
	require.NoError(t, encoder.Encode(document))
	require.LessOrEqual(t, buffer.Len()+300+24*mapEntries, 256<<10, "%T", document)
}

func (g *game) checkStoredSizes(t *testing.T) {
	t.Helper()
	for _, owned := range g.stored.Players {
		checkStoredSize(t, owned.Profile, len(owned.Profile.Currencies)+len(owned.Profile.Equipment)+len(owned.Profile.Debts))
	}
	for _, document := range g.stored.Documents {
		mapEntries := 0
		if escrow := state.EscrowOf(document); escrow != nil {
			mapEntries = len(escrow.Goods.Currencies)
		}
		switch d := document.(type) {
		case *state.Trade:
			mapEntries += len(d.Want.Currencies) + len(d.WantedVersions)
		case *state.Vault:
			mapEntries = len(d.Goods.Currencies)
		}
		checkStoredSize(t, document, mapEntries)
	}
}

func requireLimit(t *testing.T, e *state.Event) {
	t.Helper()
	require.NotNil(t, e.Data.Error)
	require.ErrorIs(t, e.Data.Error, events.LimitReached)
}

func TestAFullWalletAndWardrobeFitOneDocument(t *testing.T) {
	g := hoard(t)
	g.must("p1", commands.Grant(longCurrencies(0, 500)))
	g.must("p1", commands.Grant(longCurrencies(500, 499)))
	require.Len(t, g.must("p1", commands.Grant(longCurrencies(999, 2))).Data.Created.Mail, 1)
	require.Len(t, g.player("p1").Profile().Currencies, 1000)
	requireLimit(t, g.send("p1", commands.MailClaim{}))
	g.must("p1", commands.Batch{Commands: []commands.Payload{commands.Consume(longCurrencies(0, 1)), commands.MailClaim{}}})

	g.must("p1", commands.AdminRevoke{Goods: longCurrencies(1200, 200), Shortfall: commands.ShortfallDebt})

	var wear []commands.Payload
	for n := range 251 {
		g.catalog.Items[longID(n)].Equipment = &catalog.Equipment{Slot: longID(n)}
	}
	for _, goods := range []commands.Goods{longItems(0, 200), longItems(200, 51)} {
		for _, id := range g.must("p1", commands.Grant(goods)).Data.Created.Instances {
			wear = append(wear, commands.ItemEquip{InstanceID: id})
		}
	}
	for steps := range slices.Chunk(wear[:250], 100) {
		g.must("p1", commands.Batch{Commands: steps})
	}
	requireLimit(t, g.send("p1", wear[250]))
	g.checkStoredSizes(t)
}

func TestAFullRosterAndVaultFitTheirDocuments(t *testing.T) {
	g, guild := hoard(t), longID(0)
	g.must("p1", commands.GuildCreate{GuildID: guild})
	for _, goods := range []commands.Goods{longItems(0, 500), longItems(500, 220)} {
		g.must("p1", commands.Grant(goods))
		g.must("p1", commands.GuildDeposit{GuildID: guild, Goods: goods})
	}
	g.must("p1", commands.Grant(longItems(720, 10)))
	requireLimit(t, g.send("p1", commands.GuildDeposit{GuildID: guild, Goods: longItems(720, 10)}))

	// Changing a role carries the roster and the vault, and must work when both are full.
	var join []commands.Payload
	for n := range 1000 {
		join = append(join, commands.GuildSetMember{GuildID: guild, MemberID: longID(n), Role: commands.RoleOfficer})
	}
	for _, steps := range slices.AppendSeq(slices.Collect(slices.Chunk(join[:700], 100)), slices.Chunk(join[700:999], 20)) {
		g.must("p1", commands.Batch{Commands: steps})
	}
	require.EqualValues(t, 1000, *g.send("p1", join[999]).Data.Error.Details.Limit)
	g.must("p1", commands.GuildSetMember{GuildID: guild, MemberID: longID(0), Role: commands.RoleNone})
	g.checkStoredSizes(t)
}

func TestAVaultOfPlainIDsFitsItsDocument(t *testing.T) {
	g := newGame(t)
	g.must("p1", commands.GuildCreate{GuildID: "g"})
	deposit := func(from, count int) *state.Event {
		goods := commands.Goods{Currencies: map[string]int64{}}
		for n := range count {
			id := fmt.Sprintf("%0128d", from+n)
			g.catalog.Currencies[id], goods.Currencies[id] = &catalog.Currency{Cap: 1}, 1
		}
		return g.send("p1", commands.Batch{Commands: []commands.Payload{commands.Grant(goods), commands.GuildDeposit{GuildID: "g", Goods: goods}}})
	}
	for from := 0; from < 1200; from += 400 {
		require.Nil(t, deposit(from, 400).Data.Error)
	}
	requireLimit(t, deposit(1200, 1))
	g.checkStoredSizes(t)
}

func TestOverflowSplitsIntoMailsOf500Entries(t *testing.T) {
	g := hoard(t)
	g.catalog.Bag.Slots = 1
	g.catalog.Loot["chest"].Rolls = 1
	for _, prize := range g.catalog.Loot["chest"].Prizes() {
		*prize = catalog.Prize{Gives: longItems(0, 500), Loot: "rare"}
	}
	g.catalog.Loot["rare"].Entries[0].Gives = longItems(500, 3)
	mail := g.must("p1", commands.LootRoll{LootID: "chest", Count: 1}).Data.Replay.Effects.Mail
	require.Len(t, mail, 2)
	require.Len(t, mail[0].Goods.Items, 500)
	require.Len(t, mail[1].Goods.Items, 2)
	require.Equal(t, mail, g.stored.inbox("p1"))
	g.checkStoredSizes(t)
	g.audit()
}

// heavyGear grants instances with as many affixes as they may have.
func heavyGear(g *game, playerID string, count int, stat func(int) string) (ids []string) {
	var attributes commands.Attributes
	for n := range 32 {
		attributes.Affixes = append(attributes.Affixes, commands.Affix{Stat: stat(n), Value: 1})
	}
	for len(ids) < count {
		grant := commands.Grant{Items: []commands.Item{{TemplateID: "3001", Quantity: 40, Attributes: &attributes}}}
		ids = append(ids, g.must(playerID, grant).Data.Created.Instances...)
	}
	return ids
}

func TestTheLargestEscrowCanAlwaysClose(t *testing.T) {
	// A short seller keeps the opening event small, so that the closing one is what sets the limit.
	seller, buyer := "p1", longID(2)
	list := func(goods commands.Goods) commands.Payload {
		return commands.MarketList{Goods: goods, Currency: longID(1499), Price: 1, Auction: true}
	}
	for name, open := range map[string]func(commands.Goods) commands.Payload{
		"mail": func(goods commands.Goods) commands.Payload {
			return commands.MailSend{To: buyer, Goods: goods, MessageKey: longID(3)}
		},
		"trade": func(goods commands.Goods) commands.Payload {
			return commands.TradeOffer{To: buyer, Give: goods, Want: longCurrencies(0, 400)}
		},
		"auction": list,
	} {
		for content, stock := range map[string]func(*game) func(int) commands.Goods{
			"long items": func(g *game) func(int) commands.Goods {
				g.must(seller, commands.Grant(longItems(0, 500)))
				return func(n int) commands.Goods { return longItems(0, n) }
			},
			"short affixes": func(g *game) func(int) commands.Goods {
				ids := heavyGear(g, seller, 500, func(n int) string { return string(rune('A' + n)) })
				return func(n int) commands.Goods { return commands.Goods{Instances: ids[:n]} }
			},
		} {
			t.Run(name+" of "+content, func(t *testing.T) {
				t.Parallel()
				g := hoard(t)
				goods := stock(g)
				// The failing last step undoes each try, and shows whether the first was allowed.
				largest := 5 * sort.Search(100, func(n int) bool {
					batch := commands.Batch{Commands: []commands.Payload{open(goods(5*n + 5)), commands.Consume(gold(1))}}
					return g.send(seller, batch).Data.Error.Code == events.LimitReached
				})
				require.Greater(t, largest, 100)
				if orders := g.must(seller, open(goods(largest))).Data.Created.Orders; len(orders) > 0 {
					g.must(buyer, commands.Grant{Currencies: map[string]int64{longID(1499): commands.MaxAmount}})
					g.must(buyer, commands.MarketBid{OrderID: orders[0], Amount: commands.MaxAmount})
				}
				g.checkEverythingExpires()
				g.checkStoredSizes(t)
				g.audit()
			})
		}
	}
}

func TestFiveHundredOrdinarySwordsMakeOneOrder(t *testing.T) {
	g := newGame(t)
	g.must("p1", commands.PlayerUpdate{BagSlots: new(500)})
	var goods commands.Goods
	for _, count := range []int64{200, 200, 100} {
		goods.Instances = append(goods.Instances, g.must("p1", commands.Grant(items("3001", count))).Data.Created.Instances...)
	}
	order := g.must("p1", commands.MarketList{Goods: goods, Currency: "gold", Price: 1}).Data.Created.Orders[0]
	g.must("p1", commands.MarketCancel{OrderID: order})
	require.Len(t, g.must("p1", commands.MailClaim{}).Data.Postings, 500)
}

func TestAClaimTooLargeForOneEventTakesLess(t *testing.T) {
	g := hoard(t)
	stack := items(longID(0), 1000)
	g.must("p1", commands.MailGrant{Goods: stack})
	g.must("p1", commands.MailGrant{Goods: stack})
	requireLimit(t, g.send("p2", commands.Grant(items(longID(0), 2000))))
	for ids := range slices.Chunk(heavyGear(g, "p2", 80, longID), 40) {
		g.must("p2", commands.MailSend{To: "p1", Goods: commands.Goods{Instances: ids}})
	}
	claims := 0
	for ; len(g.stored.inbox("p1")) > 0; claims++ {
		g.must("p1", commands.MailClaim{})
	}
	require.Greater(t, claims, 2)
	require.Equal(t, 2080, g.player("p1").Bag().Used())
	g.audit()
}
