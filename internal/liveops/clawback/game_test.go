package clawback_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/liveops/clawback"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// game is the real rules with one world for a database. It is a clawback.Database and a liveops.Sender.
type game struct {
	store.Tx
	t       testing.TB
	catalog *catalog.Catalog
	text    []byte
	format  format.Format
	now     time.Time

	lock     sync.Mutex
	world    *state.World
	ledger   [][]store.Entry
	answers  map[store.Request]state.Origin
	requests int
	// entriesRead counts what planning has read, and beforeRead is called when it turns to the players.
	entriesRead int
	beforeRead  func()
}

func newGame(t testing.TB, partitions int, edits ...string) *game {
	text, err := os.ReadFile("testdata/catalog.yaml")
	require.NoError(t, err)
	g := &game{
		t: t, text: []byte(strings.NewReplacer(edits...).Replace(string(text))), format: format.Latest, now: time.Date(2030, 1, 1, 3, 0, 0, 0, time.UTC),
		world: state.NewWorld(), ledger: make([][]store.Entry, partitions), answers: map[store.Request]state.Origin{},
	}
	g.catalog, err = catalog.Parse(g.text)
	require.NoError(t, err)
	// A file with these prices would be refused, since the cheap offers sell back at a profit.
	for id, gold := range shopValues {
		g.catalog.Items[id].Sell = new(stuff{"gold": gold}.goods())
	}
	return g
}

var shopValues = stuff{"potion": 10, "ore": 2, "sword": 70}

var withoutFees = []string{"feeBasisPoints: 500, listingFeeBasisPoints: 100", "feeBasisPoints: 0", "feeBasisPoints: 200", "feeBasisPoints: 0"}

func (g *game) Do(_ context.Context, command commands.Command) (events.Result, error) {
	g.lock.Lock()
	defer g.lock.Unlock()
	record, err := command.MarshalJSON()
	if err != nil {
		return events.Result{}, err
	}
	r, err := rules.Parse(record)
	if err != nil {
		return events.Result{}, err
	}
	request, partition := store.Request{PlayerID: r.PlayerID, ID: r.CanonicalID}, stream.PartitionOf(r.PlayerID, len(g.ledger))
	if first := g.answer(request); first != nil {
		return rules.Repeat(g.world, r, first), nil
	}
	if g.world.Player(r.PlayerID) == nil {
		g.world.AddPlayer(state.NewPlayer(r.PlayerID, partition))
	}
	g.now = g.now.Add(time.Millisecond)
	origin := state.Origin{Partition: partition, Position: int64(len(g.ledger[partition]) + 1)}
	for {
		decision, err := rules.Decide(g.world, r, rules.Setting{Namespace: "satchel", Catalog: g.catalog, Format: g.format, Now: g.now, SentAt: g.now, Origin: origin})
		if err != nil {
			return events.Result{}, err
		}
		if decision.Event != nil {
			g.world.Apply(decision.Event)
			g.ledger[partition], g.answers[request] = append(g.ledger[partition], store.Entry{Origin: origin, Request: request, Event: decision.Encoded}), origin
			return decision.Event.Result(), nil
		}
		// All that exists was written in this world.
		needs := decision.Missing
		found := state.Found{Inboxes: make([][]*state.Mail, len(needs.Inboxes)), Listings: make([][]string, len(needs.Listings))}
		for _, earlier := range needs.Answers {
			found.Answers = append(found.Answers, g.answer(earlier))
		}
		g.world.Load(needs, found)
	}
}

func (g *game) answer(request store.Request) (e *state.Event) {
	if origin, answered := g.answers[request]; answered {
		e, _ = state.Decode(g.ledger[origin.Partition][origin.Position-1].Event)
	}
	return e
}

func (g *game) Answer(_ context.Context, request store.Request) (*store.Entry, error) {
	if origin, answered := g.answers[request]; answered {
		return &g.ledger[origin.Partition][origin.Position-1], nil
	}
	return nil, nil
}

func (g *game) Partitions(context.Context) (partitions []store.Partition, _ error) {
	for number, entries := range g.ledger {
		partitions = append(partitions, store.Partition{Number: number, Progress: store.Progress{Position: int64(len(entries))}})
	}
	return partitions, nil
}

func (g *game) Ledger(_ context.Context, partition int, after int64, limit int) ([]store.Entry, error) {
	g.lock.Lock()
	defer g.lock.Unlock()
	entries := g.ledger[partition][after:]
	entries = entries[:min(limit, len(entries))]
	g.entriesRead += len(entries)
	return entries, nil
}

func (g *game) Format(context.Context) (format.Format, error)     { return g.format, nil }
func (g *game) Catalog(context.Context, string) ([]byte, error)   { return g.text, nil }
func (g *game) LatestCatalog(context.Context) ([]byte, error)     { return g.text, nil }
func (g *game) LatestCatalogHash(context.Context) (string, error) { return g.catalog.Hash, nil }
func (g *game) Begin(context.Context) (store.Tx, error)           { return g, nil }
func (g *game) Abort(context.Context)                             {}

func (g *game) Document(_ context.Context, key state.Key) (state.Document, error) {
	document, _ := g.world.Document(key)
	return document, nil
}

func (g *game) Players(_ context.Context, ids []string) (found []state.Owned, _ error) {
	if meanwhile := g.beforeRead; meanwhile != nil {
		g.beforeRead = nil
		meanwhile()
	}
	for _, id := range ids {
		if player := g.world.Player(id); player != nil {
			found = append(found, player.Owned())
		}
	}
	return found, nil
}

func (g *game) sendCommand(command commands.Command) events.Result {
	g.t.Helper()
	g.requests++
	command.RequestID = fmt.Sprint("r", g.requests)
	switch commandType := command.Payload.CommandType(); {
	case commandType == (intake.Expire{}).CommandType():
		command.RequestID = intake.SweeperPrefix + command.RequestID
	case strings.HasPrefix(commandType, intake.AdminPrefix):
		command.Actor, command.Reason = "gm", "by hand"
	}
	result, err := g.Do(g.t.Context(), command)
	require.NoError(g.t, err)
	return result
}

func (g *game) send(player string, payload commands.Payload) events.Result {
	g.t.Helper()
	return g.sendCommand(commands.Command{PlayerID: player, Payload: payload})
}

func (g *game) must(player string, payload commands.Payload) events.Result {
	g.t.Helper()
	result := g.send(player, payload)
	require.Nil(g.t, result.Error)
	return result
}

// plan goes through the plan's text, as the command line does.
func (g *game) plan(selection clawback.Selection) *clawback.Plan {
	g.t.Helper()
	made, err := clawback.Make(g.t.Context(), g, selection, nil)
	require.NoError(g.t, err)
	var text bytes.Buffer
	require.NoError(g.t, made.Write(&text))
	read, err := clawback.Read(&text)
	require.NoError(g.t, err)
	read.Summary, read.Forgiven = made.Summary, made.Forgiven
	return read
}

var byStaff = liveops.Action{Actor: "gm", Reason: "incident"}

func (g *game) run(plan *clawback.Plan) *clawback.Report {
	g.t.Helper()
	report, err := clawback.Run(g.t.Context(), g, g, plan, byStaff, nil)
	require.NoError(g.t, err)
	return report
}

// undo plans and runs, and checks that neither has anything left to do afterwards.
func (g *game) undo(selection clawback.Selection) *clawback.Plan {
	g.t.Helper()
	plan := g.plan(selection)
	g.format = format.Latest
	report := g.run(plan)
	require.Empty(g.t, report.Shortfalls)
	require.Equal(g.t, len(plan.Lines), report.Applied)
	answered := len(g.answers)
	require.Equal(g.t, &clawback.Report{Repeated: len(plan.Lines), Debts: report.Debts}, g.run(plan))
	require.Len(g.t, g.answers, answered)
	require.Empty(g.t, g.plan(selection).Lines)
	return plan
}

// stuff counts gold, items by template, and each instance by its id.
type stuff map[string]int64

func isInstance(key string) bool { return len(key) == 36 }

func (s stuff) goods() (goods commands.Goods) {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		switch {
		case key == "gold":
			goods.Currencies = map[string]int64{key: s[key]}
		case isInstance(key):
			goods.Instances = append(goods.Instances, key)
		default:
			goods.Items = append(goods.Items, commands.Item{TemplateID: key, Quantity: s[key]})
		}
	}
	return goods
}

// estates are what each player or vault owns, wherever it is, less their debts.
type estates map[string]stuff

func (e estates) add(owner, key string, amount int64) {
	if e[owner] == nil {
		e[owner] = stuff{}
	}
	if e[owner][key] += amount; e[owner][key] == 0 {
		delete(e[owner], key)
	}
	if len(e[owner]) == 0 {
		delete(e, owner)
	}
}

func (e estates) addGoods(owner string, goods commands.Goods) {
	e.add(owner, "gold", goods.Currencies["gold"])
	for _, item := range goods.Items {
		e.add(owner, item.TemplateID, item.Quantity)
	}
	for _, id := range goods.Instances {
		e.add(owner, id, 1)
	}
}

func (g *game) estates() estates {
	all, changes := estates{}, g.world.Changes()
	for _, change := range changes.Profiles {
		profile := change.Image
		all.add(profile.PlayerID, "gold", profile.Currencies["gold"])
		for _, id := range profile.Equipment {
			all.add(profile.PlayerID, id, 1)
		}
		for asset, amount := range profile.Debts {
			_, id, _ := strings.Cut(asset, ":")
			all.add(profile.PlayerID, id, -amount)
		}
	}
	for _, chunk := range changes.Chunks {
		for _, slot := range chunk.Image.Slots {
			all.add(chunk.Image.PlayerID, cmp.Or(slot.InstanceID, slot.TemplateID), slot.Quantity)
		}
	}
	for _, change := range changes.Shared {
		if vault, ok := change.Image.(*state.Vault); ok {
			all.addGoods("guild:"+vault.ID, vault.Goods)
		}
		if escrow := state.EscrowOf(change.Image); escrow != nil && escrow.Status == state.Open {
			all.addGoods(cmp.Or(map[state.Kind]string{state.KindMail: escrow.To}[change.Image.Key().Kind], escrow.From), escrow.Goods)
			if order, ok := change.Image.(*state.Order); ok {
				all.add(order.Bidder, "gold", order.Bid)
			}
		}
	}
	return all
}

func (g *game) grant(player string, s stuff) events.Result {
	g.t.Helper()
	return g.must(player, commands.Grant(s.goods()))
}

func (g *game) buy(player, offer string, count int64) events.Result {
	g.t.Helper()
	return g.must(player, commands.ShopBuy{OfferID: offer, Count: count})
}

func (g *game) claim(player string) { g.t.Helper(); g.must(player, commands.MailClaim{}) }

func (g *game) mail(from, to string, s stuff) string {
	g.t.Helper()
	return g.must(from, commands.MailSend{To: to, Goods: s.goods()}).Created.Mail[0]
}

func (g *game) list(seller string, s stuff, price int64, auction bool) string {
	g.t.Helper()
	return g.must(seller, commands.MarketList{Goods: s.goods(), Currency: "gold", Price: price, Auction: auction}).Created.Orders[0]
}

// sell leaves the proceeds in the seller's mail.
func (g *game) sell(seller, buyer string, s stuff, price int64) {
	g.t.Helper()
	g.must(buyer, commands.MarketBuy{OrderID: g.list(seller, s, price, false)})
}

func (g *game) found(guild string, members ...string) {
	g.t.Helper()
	g.must(members[0], commands.GuildCreate{GuildID: guild})
	for _, member := range members[1:] {
		g.must(members[0], commands.GuildSetMember{GuildID: guild, MemberID: member, Role: commands.RoleOfficer})
	}
}

func cheap() clawback.Selection {
	return clawback.Selection{Offers: []string{"cheapPotion", "cheapOre", "cheapSword", "cheapChest", "cheapBadge"}}
}
