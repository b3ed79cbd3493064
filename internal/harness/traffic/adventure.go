package traffic

import (
	"fmt"

	"github.com/satchel/satchel/pkg/commands"
)

func (g *Generator) welcome(p *player) commands.Command {
	p.welcomed = true
	account := "account-" + p.id
	return p.does(commands.Batch{Commands: []commands.Payload{
		commands.PlayerUpdate{AccountID: &account},
		commands.Grant{
			Currencies: map[string]int64{gold: 500},
			Items:      []commands.Item{{TemplateID: sword, Quantity: 1}, {TemplateID: potion, Quantity: 5}, {TemplateID: ore, Quantity: 20}},
		},
	}}, "welcome")
}

func (g *Generator) hunt(p *player) commands.Command {
	drop := coins(g.between(5, 40))
	if !g.oneIn(3) {
		drop.Items = items(ore, g.between(1, 9)).Items
	}
	return p.does(commands.Grant(drop), pick(g, []string{"hunt:forest", "hunt:forest", "hunt:mines", "hunt:ruins"}))
}

func (g *Generator) finishQuest(p *player) commands.Command {
	quest := g.between(1, 5)
	reward := coins(quest * g.between(25, 45))
	if g.oneIn(3) {
		reward.Items = items(chest, 1).Items
	}
	return p.does(commands.Grant(reward), fmt.Sprintf("quest:%d", quest))
}

func (g *Generator) buyGems(p *player) commands.Command {
	gems := pick(g, []int64{100, 100, 250, 500})
	command := p.does(commands.Grant{Currencies: map[string]int64{gem: gems}}, "store")
	command.OnceKey = "receipt:" + g.newID()
	return command
}

func (g *Generator) levelUp(p *player) commands.Command {
	level := min(p.level+int(g.between(1, 6)), 60)
	p.level = level
	return p.does(commands.PlayerUpdate{Level: &level}, "level-up")
}

func (g *Generator) killBoss(p *player) commands.Command {
	return p.does(commands.LootRoll{LootID: "chest", Count: g.between(1, 2)}, "boss")
}

func (g *Generator) buyPotions(p *player) commands.Command {
	count := g.between(1, 4)
	if p.stock[potion] > 40 || !p.spend(gold, 30*count) {
		return cannot
	}
	price := coins(30)
	return p.does(commands.ShopBuy{OfferID: "potion", Count: count, ExpectedPrice: &price}, "shop")
}

func (g *Generator) buyStarterPack(p *player) commands.Command {
	if p.boughtStarter || !p.spend(gem, 100) {
		return cannot
	}
	p.boughtStarter = true
	return p.does(commands.ShopBuy{OfferID: "starter", Count: 1}, "shop")
}

func (g *Generator) useItem(p *player) commands.Command {
	template, reason := potion, "combat"
	switch {
	case p.stock[chest] > 0:
		template, reason = chest, "chest"
	case p.stock[scroll] > 0 && g.oneIn(10):
		template, reason = scroll, "travel"
	}
	if !p.spend(template, 1) {
		return cannot
	}
	return p.does(commands.ItemUse{TemplateID: template, Count: 1}, reason)
}

func (g *Generator) sellSurplus(p *player) commands.Command {
	template, keep := ore, int64(40)
	if g.oneIn(3) {
		template, keep = potion, 15
	}
	surplus := p.stock[template] - keep
	if surplus <= 0 {
		return cannot
	}
	p.spend(template, surplus)
	return p.does(commands.ShopSell(items(template, surplus)), "vendor")
}

// payFee takes a share of the player's wealth, so that the supply of gold levels off.
func (g *Generator) payFee(p *player) commands.Command {
	fee := g.between(5, 20) + p.stock[gold]/20
	if !p.spend(gold, fee) {
		return cannot
	}
	return p.does(commands.Consume(coins(fee)), pick(g, []string{"travel", "travel", "housing", "revive"}))
}

func (g *Generator) barter(p *player) commands.Command {
	switch {
	case p.boughtStarter && p.spend(gem, 150):
		gems := commands.Goods{Currencies: map[string]int64{gem: 150}}
		return p.does(commands.Exchange{Take: gems, Give: items(chest, 3)}, "gem-trader")
	case p.stock[scroll] < 5 && p.spend(ore, 5):
		return p.does(commands.Exchange{Take: items(ore, 5), Give: items(scroll, 1)}, "scribe")
	}
	return cannot
}

func (g *Generator) tidyBag(p *player) commands.Command {
	if len(p.stacks) == 0 {
		return cannot
	}
	move := commands.ItemMove{From: pick(g, p.stacks), To: g.rng.IntN(24)}
	if move.From == move.To {
		return cannot
	}
	return p.does(move, "")
}

// blunder makes the rejections that a live game sees.
func (g *Generator) blunder(p *player) commands.Command {
	switch g.rng.IntN(3) {
	case 0:
		return p.does(commands.ShopBuy{OfferID: "potion", Count: p.stock[gold]/30 + 100}, "shop")
	case 1:
		command := p.does(commands.Grant(coins(100)), "coupon")
		command.OnceKey = fmt.Sprintf("coupon:%d", g.between(1, 20))
		return command
	}
	command := p.does(commands.Grant(coins(50)), "daily-login")
	command.ExpectedVersion = new(p.version)
	return command
}
