package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// players covers every partition, with ids that trouble databases.
var players = []string{"ann", "b.b", "$cy", "dan"}

const (
	guildID    = "guild"
	retryAfter = 1500 * time.Millisecond
)

// clients are the game servers. They retry until they are answered, and learn ids from results.
type clients struct {
	sent, planned int
	waiting       map[request]bool
	orders        []string
	trades        []string
	mail          []string
	// parties are the two sides of what was last opened.
	parties []string
	// swords maps a player to the instances that they were last seen to receive.
	swords map[string][]string
	// moved maps a player to their requests that moved goods.
	moved map[string][]string
}

// planCommands sends in bursts, so that partitions race for the same documents.
func (s *simulation) planCommands(end time.Time) {
	s.clients = clients{sent: s.clients.sent, waiting: map[request]bool{}, swords: map[string][]string{}, moved: map[string][]string{}, orders: []string{"none"}, trades: []string{"none"}, mail: []string{"none"}, parties: players}
	setUp := []commands.Payload{commands.GuildCreate{GuildID: guildID}}
	for i, player := range players {
		s.request(commands.Command{PlayerID: player, Payload: commands.Grant{
			Currencies: map[string]int64{"gold": 200}, Items: []commands.Item{{TemplateID: "ore", Quantity: 4}, {TemplateID: "sword", Quantity: 1}},
		}})
		if s.Gacha != nil {
			s.request(commands.Command{PlayerID: player, Payload: s.gachaKit()})
		}
		if i > 0 {
			setUp = append(setUp, commands.GuildSetMember{GuildID: guildID, MemberID: player, Role: commands.RoleOfficer})
		}
	}
	s.request(commands.Command{PlayerID: players[0], Payload: commands.Batch{Commands: setUp}})
	for range 4 + s.rng.IntN(4) {
		start, theme := s.upTo(end.Sub(s.now)), s.rng.IntN(themes)
		s.plan(start, theme, opening)
		race := start + pick(s, []time.Duration{0, 30 * time.Millisecond, 300 * time.Millisecond, time.Second})
		for range 2 + s.rng.IntN(4) {
			s.plan(race+s.upTo(5*time.Millisecond), theme, racing)
		}
		if s.oneIn(2) {
			s.plan(race+s.upTo(5*time.Millisecond), theme, intervening)
		}
	}
}

func (s *simulation) plan(wait time.Duration, theme, phase int) {
	s.clients.planned++
	s.after(wait, func() {
		s.clients.planned--
		s.request(s.invent(theme, phase))
	})
}

func (s *simulation) request(command commands.Command) {
	s.clients.sent++
	command.RequestID = fmt.Sprint("r", s.clients.sent)
	key := request{command.PlayerID, command.RequestID}
	s.clients.waiting[key] = true
	var try func()
	try = func() {
		if s.clients.waiting[key] {
			s.send(command)
			s.after(retryAfter, try)
		}
	}
	try()
	switch s.rng.IntN(20) {
	case 0, 1, 2:
		s.after(s.delay(), func() { s.send(command) })
	case 3:
		other := command
		other.Payload = commands.Grant(gold(1))
		s.after(s.delay(), func() { s.send(other) })
	case 4:
		s.append(stream.Batch{Topic: namespace.Commands(), Partition: s.rng.IntN(partitions), Records: []stream.Record{{Value: []byte("garbage")}}})
	}
}

func (s *simulation) send(command commands.Command) {
	partition := stream.PartitionOf(command.PlayerID, partitions)
	if s.oneIn(15) {
		s.note("wrong partition")
		partition = (partition + 1) % partitions
	}
	record := stream.Record{Key: []byte(command.PlayerID), Value: must(command.MarshalJSON())}
	s.append(stream.Batch{Topic: namespace.Commands(), Partition: partition, Records: []stream.Record{record}})
}

func (s *simulation) receive(result events.Result) {
	c := &s.clients
	delete(c.waiting, request{result.PlayerID, result.RequestID})
	if result.Duplicate {
		s.note("duplicate answered")
	} else if result.Error != nil {
		s.seen[string(result.Error.Code)]++
	}
	c.orders, c.trades = append(c.orders, result.Created.Orders...), append(c.trades, result.Created.Trades...)
	c.mail = append(c.mail, result.Created.Mail...)
	if slices.ContainsFunc(result.Draws, func(draw events.Draw) bool { return draw.Duplicate }) {
		s.seen["duplicate drawn"]++
	}
	if len(result.Postings) > 0 {
		c.moved[result.PlayerID] = append(c.moved[result.PlayerID], result.RequestID)
	}
	for _, posting := range result.Postings {
		if posting.From == "source:broadcast" {
			s.seen[posting.From]++
		}
		if strings.HasPrefix(posting.To, "sink:") {
			s.seen[posting.To]++
		}
		if posting.InstanceID != "" && posting.To == "player:"+result.PlayerID {
			c.swords[result.PlayerID] = append(c.swords[result.PlayerID], posting.InstanceID)
		}
	}
}

func gold(amount int64) commands.Goods {
	return commands.Goods{Currencies: map[string]int64{"gold": amount}}
}

// A burst has a theme: playing alone, mail, sales, auctions, trades or the vault. One command
// opens something, the others race for it, and staff may intervene.
const (
	themes                       = 6
	opening, racing, intervening = 0, 1, 2
)

func (s *simulation) invent(theme, phase int) commands.Command {
	c, me := &s.clients, s.rng.IntN(len(players))
	player, other := players[me], players[(me+1+s.rng.IntN(len(players)-1))%len(players)]
	if phase == opening {
		c.parties = []string{player, other, other}
	} else if !s.oneIn(3) && (theme == 1 || theme == 4) {
		player = pick(s, c.parties)
	}
	if phase == intervening {
		return s.inventForPlayers(pick(s, c.parties))
	}
	amount, seconds := 1+s.rng.Int64N(60), pick(s, []int64{1, 1, 2, 1000})
	ore := commands.Goods{Items: []commands.Item{{TemplateID: "ore", Quantity: 1 + s.rng.Int64N(2)}}}
	goods, sword := pick(s, []commands.Goods{gold(amount), ore}), "none"
	if swords := c.swords[player]; swords != nil && s.oneIn(2) {
		sword = latest(swords)
		goods = commands.Goods{Instances: []string{sword}}
	}
	order, trade := latest(c.orders), latest(c.trades)
	choices := [themes][2][]commands.Payload{
		{
			{commands.Grant(gold(7 * amount)), commands.Grant{Items: []commands.Item{{TemplateID: "ore", Quantity: amount/3 + 1}}}},
			{commands.Consume(goods), commands.ShopBuy{OfferID: "ore", Count: 1}, commands.LootRoll{LootID: "chest", Count: 1}, commands.ItemEquip{InstanceID: sword}},
		},
		{
			{commands.MailSend{To: other, Goods: goods, ExpiresInSeconds: seconds}},
			{commands.MailClaim{}, commands.MailClaim{}, commands.MailDecline{MailID: latest(c.mail)}, commands.MailGrant{Goods: ore, ExpiresInSeconds: seconds}},
		},
		{
			{commands.MarketList{Goods: goods, Currency: "gold", Price: 20, ExpiresInSeconds: seconds}},
			{commands.MarketBuy{OrderID: order}, commands.MarketBuy{OrderID: order}, commands.MarketCancel{OrderID: order}, commands.MailClaim{}},
		},
		{
			{commands.MarketList{Goods: goods, Currency: "gold", Price: 20, Auction: true, ExpiresInSeconds: seconds}},
			{commands.MarketBid{OrderID: order, Amount: 20 + amount}, commands.MarketBid{OrderID: order, Amount: 50}, commands.MailClaim{}},
		},
		{
			{commands.TradeOffer{To: other, Give: goods, Want: gold(5), ExpiresInSeconds: seconds}},
			{commands.TradeAccept{TradeID: trade}, commands.TradeAccept{TradeID: trade}, commands.TradeCancel{TradeID: trade}},
		},
		{
			{commands.GuildDeposit{GuildID: guildID, Goods: gold(30)}},
			{commands.GuildDeposit{GuildID: guildID, Goods: goods}, commands.GuildWithdraw{GuildID: guildID, Goods: gold(30)}},
		},
	}
	command := commands.Command{PlayerID: player, Payload: pick(s, choices[theme][phase])}
	if s.Gacha != nil && phase == racing {
		command.Payload = cmp.Or(s.inventGacha(player, theme), command.Payload)
	}
	if phase == racing && s.oneIn(6) {
		command = s.inventStaff(player, theme, goods)
	}
	if phase == racing && s.oneIn(8) {
		command.OnceKey = "receipt"
	}
	return command
}

func latest(ids []string) string { return ids[len(ids)-1] }
