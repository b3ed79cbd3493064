package rules

import (
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

func init() {
	define(command[commands.Grant]{
		about: "Gives the player goods. What does not fit is mailed.",
		event: "satchel.goods.granted",
		parse: func(o intake.Object) commands.Grant { return commands.Grant(o.AsGoods(intake.GrantedGoods)) },
		rule:  func(d *draft, c commands.Grant) error { return d.giveOrMail(commands.Goods(c), "source:grant") },
	})
	define(command[commands.Consume]{
		about: "Takes goods from the player.",
		event: "satchel.goods.consumed",
		parse: func(o intake.Object) commands.Consume { return commands.Consume(o.AsGoods(intake.HeldGoods)) },
		loads: func(f *forecast, c commands.Consume) { f.instances(c.Instances...) },
		rule:  func(d *draft, c commands.Consume) error { return d.burn(commands.Goods(c), "sink:consume") },
	})
	define(command[commands.Exchange]{
		about: "Takes some goods and gives others, or does neither. One side may be empty.",
		event: "satchel.goods.exchanged",
		parse: func(o intake.Object) commands.Exchange {
			c := commands.Exchange{Take: o.Goods("take", intake.HeldGoodsOrNothing), Give: o.Goods("give", intake.PlainGoodsOrNothing)}
			if entries(c.Take)+entries(c.Give) == 0 {
				o.Refuse("", "must take or give something")
			}
			return c
		},
		loads: func(f *forecast, c commands.Exchange) { f.instances(c.Take.Instances...) },
		rule: func(d *draft, c commands.Exchange) error {
			return d.exchange(c.Take, "sink:exchange", c.Give, "source:exchange")
		},
	})
}
