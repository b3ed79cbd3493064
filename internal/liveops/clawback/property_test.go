package clawback_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

var seeds = flag.Uint64("seeds", 12, "how many incidents each property test plays")

// session sends random commands to the game, and tells the model of those that apply.
type session struct {
	*game
	*model
	rng     *rand.Rand
	players []string
	// fair keeps every deal at the shop's values, with no fee.
	fair     bool
	mails    []letter
	offered  []offer
	upgraded map[string]bool
}

type letter struct{ id, from, to string }

// offer is an open order, auction or trade.
type offer struct {
	kind, id, from, to string
	want               stuff
}

func newSession(t *testing.T, seed uint64, fair bool) *session {
	var edits []string
	if fair {
		edits = withoutFees
	}
	s := &session{game: newGame(t, 3, edits...), model: newModel(), rng: rand.New(rand.NewPCG(seed, 0)), fair: fair, upgraded: map[string]bool{}}
	if seed%4 == 0 {
		s.format = format.One
	}
	for i := range 8 {
		player, start := fmt.Sprint("p", i), stuff{"gold": 20 + s.rng.Int64N(300), "potion": 1 + s.rng.Int64N(5), "ore": 1 + s.rng.Int64N(30)}
		s.grant(player, start)
		s.deal(party{player: player, gets: start, account: player})
		s.players = append(s.players, player)
	}
	s.found("g", s.players...)
	return s
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }

// some picks from an account's goods, with at most one instance.
func (s *session) some(account string) stuff {
	held, chosen := s.holds(account), stuff{}
	for keys := slices.Sorted(maps.Keys(held)); len(keys) > 0 && (len(chosen) == 0 || s.rng.IntN(4) == 0); {
		if key := pick(s.rng, keys); !isInstance(key) || len(chosen.goods().Instances) == 0 {
			chosen[key] = pick(s.rng, []int64{held[key], 1 + s.rng.Int64N(held[key])})
		}
	}
	return chosen
}

func (s *session) wares(player string) stuff {
	wares := s.some(player)
	delete(wares, "gold")
	return wares
}

func worth(s stuff) (gold int64) {
	for key, n := range s {
		gold += n * cmp.Or(stuff{"gold": 1}[key], shopValues[key], shopValues["sword"])
	}
	return gold
}

func (s *session) price(wares stuff) int64 {
	if s.fair {
		return worth(wares)
	}
	return 1 + s.rng.Int64N(150)
}

// fee is that on an amount, in basis points.
func (s *session) fee(gold, rate int64) int64 {
	if s.fair {
		return 0
	}
	return (gold*rate + 9999) / 10000
}

func (s *session) less(goods stuff, rate int64) stuff {
	net := maps.Clone(goods)
	if net["gold"] -= s.fee(net["gold"], rate); net["gold"] == 0 {
		delete(net, "gold")
	}
	return net
}

// try calls applied unless the command is rejected, as many are.
func (s *session) try(player string, payload commands.Payload, applied func(events.Result)) {
	if result := s.send(player, payload); result.Error == nil {
		applied(result)
	}
}

// made is what luck and the game's ids made of a command.
func made(result events.Result) stuff {
	got := stuff{}
	for _, p := range result.Postings {
		if _, id, _ := strings.Cut(p.Asset, ":"); strings.HasPrefix(p.From, "source:") {
			got[cmp.Or(p.InstanceID, id)] += p.Amount
		}
	}
	return got
}

func (s *session) convert(player string, payload commands.Payload, cost stuff) {
	s.try(player, payload, func(r events.Result) { s.deal(party{player, s.take(player, player, cost), made(r), player}) })
}

// inbox notes the next mail that a command made, and returns its account.
func (s *session) inbox(r *events.Result, to string) string {
	if len(r.Created.Mail) == 0 {
		return "nowhere:" + to
	}
	id := r.Created.Mail[0]
	r.Created.Mail, s.mails = r.Created.Mail[1:], append(s.mails, letter{id: id, to: to})
	return id
}

func (s *session) exploitShop(player string) {
	n := 1 + s.rng.Int64N(4)
	offers := []string{"cheapPotion", "cheapOre", "cheapSword", "cheapChest"}
	if s.fair {
		offers = offers[:3]
	}
	buy := commands.ShopBuy{OfferID: pick(s.rng, offers), Count: n}
	if s.rng.IntN(3) > 0 {
		s.try(player, buy, func(r events.Result) {
			s.exploit(party{player, s.take(player, player, stuff{"gold": n}), made(r), player})
		})
		return
	}
	s.try(player, commands.Batch{Commands: []commands.Payload{commands.ShopBuy{OfferID: "ore", Count: 3}, buy}}, func(r events.Result) {
		s.deal(party{player, s.take(player, player, stuff{"gold": 6}), stuff{"ore": 3}, player})
		r.Postings = r.Postings[2:]
		s.exploit(party{player, s.take(player, player, stuff{"gold": n}), made(r), player})
	})
}

func (s *session) play() {
	player, other, n := pick(s.rng, s.players), pick(s.rng, s.players), 1+s.rng.Int64N(3)
	actions := []func(){
		func() { s.convert(player, commands.ShopBuy{OfferID: "potion", Count: n}, stuff{"gold": 10 * n}) },
		func() { wares := s.wares(player); s.convert(player, commands.ShopSell(wares.goods()), wares) },
		func() { s.convert(player, commands.Craft{RecipeID: "sword", Count: 1}, stuff{"gold": 50, "ore": 10}) },
		func() { s.open("order", player, other) }, func() { s.open("trade", player, other) }, func() { s.open("auction", player, other) },
		func() { s.answer(player) }, func() { s.answer(player) }, func() { s.answer(player) }, func() { s.answer(player) },
		s.readMail, s.readMail, s.readMail,
	}
	if !s.fair {
		actions = append(actions, s.unfairActions(player, other, n)...)
	}
	pick(s.rng, actions)()
}

// unfairActions change what a player is worth.
func (s *session) unfairActions(player, other string, n int64) []func() {
	some, fromVault := s.some(player), s.some(vault)
	return []func(){
		func() { s.convert(player, commands.ItemUse{TemplateID: "chest", Count: n}, stuff{"chest": n}) },
		func() { s.convert(player, commands.Grant(stuff{"gold": 40}.goods()), nil) },
		func() {
			s.try(player, commands.Consume(some.goods()), func(events.Result) { s.useUp(s.take(player, player, some)) })
		},
		func() {
			s.try(player, commands.MailSend{To: other, Goods: some.goods()}, func(r events.Result) {
				s.put(s.inbox(&r, other), other, s.take(player, player, some))
				s.mails[len(s.mails)-1].from = player
			})
		},
		func() {
			s.try(player, commands.GuildDeposit{GuildID: "g", Goods: some.goods()}, func(events.Result) { s.deposit(player, some) })
		},
		func() {
			s.try(player, commands.GuildWithdraw{GuildID: "g", Goods: fromVault.goods()}, func(events.Result) {
				s.put(player, player, s.take(vault, player, fromVault))
			})
		},
		func() {
			for _, id := range some.goods().Instances {
				s.upgrade(player, id)
			}
		},
	}
}

func (s *session) upgrade(player, id string) {
	// Format 1 does not say which instance a failed try was for.
	if s.upgraded[id] && s.format == format.One {
		return
	}
	s.try(player, commands.ItemUpgrade{InstanceID: id}, func(events.Result) {
		cost := stuff{"ore": 8}
		if s.upgraded[id] {
			cost = stuff{"gold": 100}
		}
		s.payFor(parcel{id: s.piles[player][id]}, player, cost)
		s.upgraded[id] = true
	})
}

func (s *session) open(kind, player, other string) {
	wares := s.wares(player)
	o := offer{kind: kind, from: player, want: stuff{"gold": s.price(wares)}}
	if kind != "trade" {
		list := commands.MarketList{Goods: wares.goods(), Currency: "gold", Price: o.want["gold"], Auction: kind == "auction"}
		s.try(player, list, func(r events.Result) {
			o.id = r.Created.Orders[0]
			s.put(o.id, player, s.take(player, player, wares))
			s.listingFees[o.id] = s.fee(list.Price, 100)
			s.useUp(s.take(player, player, stuff{"gold": s.listingFees[o.id]}))
			s.void(o.id, s.piles[o.id])
			s.offered = append(s.offered, o)
		})
		return
	}
	if o.to = other; s.rng.IntN(2) == 0 {
		theirs := s.wares(other)
		wares, o.want = stuff{"gold": s.price(theirs)}, theirs
	} else if !s.fair && len(wares) > 0 {
		o.want = s.some(other)
	}
	if len(wares) > 0 && len(o.want) > 0 {
		s.try(player, commands.TradeOffer{To: other, Give: wares.goods(), Want: o.want.goods(), ExpiresInSeconds: 1e7}, func(r events.Result) {
			o.id = r.Created.Trades[0]
			s.put(o.id, player, s.take(player, player, wares))
			s.offered = append(s.offered, o)
		})
	}
}

func (s *session) answer(player string) {
	if len(s.offered) == 0 {
		return
	}
	i := s.rng.IntN(len(s.offered))
	o := s.offered[i]
	wares := s.holds(o.id)
	closing := func(then func(r *events.Result)) func(events.Result) {
		return func(r events.Result) { s.offered = slices.Delete(s.offered, i, i+1); then(&r) }
	}
	giveBack := closing(func(r *events.Result) { s.put(s.inbox(r, o.from), o.from, s.empty(o.id)) })
	switch cancel := s.rng.IntN(6) == 0; {
	case cancel && o.kind == "trade":
		s.try(o.to, commands.TradeCancel{TradeID: o.id}, giveBack)
	case cancel:
		s.try(o.from, commands.MarketCancel{OrderID: o.id}, giveBack)
	case o.kind == "trade":
		s.try(o.to, commands.TradeAccept{TradeID: o.id}, closing(func(r *events.Result) {
			s.deal(party{o.from, s.empty(o.id), s.less(o.want, 200), s.inbox(r, o.from)}, party{o.to, s.take(o.to, o.to, o.want), s.less(wares, 200), o.to})
		}))
	case o.kind == "order":
		s.try(player, commands.MarketBuy{OrderID: o.id}, closing(func(r *events.Result) {
			paid := s.take(player, player, o.want)
			s.void(o.id, paid)
			s.deal(party{o.from, s.empty(o.id), s.less(o.want, 500), s.inbox(r, o.from)}, party{player, paid, wares, player})
		}))
	case o.to == "" || !s.fair && s.rng.IntN(2) == 0:
		s.bid(player, &s.offered[i])
	default:
		// Only this auction meets its deadline.
		now := s.now
		s.now = now.Add(72 * time.Hour)
		s.try(o.from, intake.Expire{Kind: "order", ID: o.id}, closing(func(r *events.Result) {
			winner := party{o.to, s.empty("bid" + o.id), wares, s.inbox(r, o.to)}
			s.void(o.id, winner.gave)
			s.deal(winner, party{o.from, s.empty(o.id), s.less(o.want, 500), s.inbox(r, o.from)})
		}))
		s.now = now
	}
}

func (s *session) bid(player string, o *offer) {
	bid, pot := commands.MarketBid{OrderID: o.id, Amount: o.want["gold"], TopUp: s.format > format.One && s.rng.IntN(2) == 0}, "bid"+o.id
	if o.to != "" {
		bid.Amount += 1 + s.rng.Int64N(20)
	}
	s.try(player, bid, func(r events.Result) {
		if o.to != "" && (o.to != player || !bid.TopUp) {
			s.put(s.inbox(&r, o.to), o.to, s.empty(pot))
		}
		s.put(pot, player, s.take(player, player, stuff{"gold": bid.Amount - s.holds(pot)["gold"]}))
		o.to, o.want = player, stuff{"gold": bid.Amount}
	})
}

func (s *session) readMail() {
	if len(s.mails) == 0 {
		return
	}
	i := s.rng.IntN(len(s.mails))
	l := s.mails[i]
	s.mails = slices.Delete(s.mails, i, i+1)
	if l.from != "" && s.rng.IntN(3) == 0 {
		s.try(l.to, commands.MailDecline{MailID: l.id}, func(r events.Result) { s.put(s.inbox(&r, l.from), l.from, s.empty(l.id)) })
		return
	}
	s.try(l.to, commands.MailClaim{MailID: l.id}, func(events.Result) { s.put(l.to, l.to, s.empty(l.id)) })
}

// incident plays a quiet hour and then an exploit by two players, and claws that back.
func (s *session) incident() {
	for range 60 {
		s.play()
	}
	s.now = s.now.Add(time.Hour)
	selection := cheap()
	selection.From, s.deposited = s.now, estates{}
	for range 30 + s.rng.IntN(250) {
		if s.rng.IntN(10) == 0 {
			s.exploitShop(s.players[s.rng.IntN(2)])
		}
		s.play()
	}
	for _, o := range s.offered {
		s.void(o.id, s.piles["bid"+o.id])
	}
	versions := map[string]int64{}
	for _, player := range s.players {
		versions[player] = s.world.Player(player).Version()
	}
	s.undo(selection)
	for _, id := range s.players {
		player := s.world.Player(id)
		require.True(s.t, s.exploiters[id] || len(player.Profile().Debts) == 0, "%s is innocent, and in debt", id)
		require.True(s.t, s.touched[id] || player.Version() == versions[id], "%s touched nothing, and was touched", id)
	}
}

func TestAClawbackLeavesWhatTheModelDoes(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newSession(t, seed, false)
			s.incident()
			require.Equal(t, s.afterwards(), s.estates())
		})
	}
}

// This needs no rule of the clawback's: fair deals make nobody richer, so only the exploit did.
func TestAfterFairDealsEveryoneIsWorthWhatTheyWere(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newSession(t, seed, true)
			before := s.estates()
			s.incident()
			for player, after := range s.estates() {
				require.Equal(t, worth(before[player]), worth(after), player)
			}
		})
	}
}
