package traffic

import "github.com/satchel/satchel/pkg/commands"

// wardrobe is how many instances a player cares to keep.
const wardrobe = 4

func (g *Generator) craftSword(p *player) commands.Command {
	if len(p.gear) > wardrobe || p.stock[ore] < 10 || !p.spend(gold, 50) {
		return cannot
	}
	p.spend(ore, 10)
	return p.does(commands.Craft{RecipeID: "sword", Count: 1}, "smithy")
}

func (g *Generator) equip(p *player) commands.Command {
	piece := p.findGear(func(piece *gear) bool {
		slotTaken := p.findGear(func(other *gear) bool { return other.worn && other.template == piece.template }) != nil
		return !slotTaken && (piece.template == sword || p.level >= 10)
	})
	if piece == nil {
		return cannot
	}
	piece.worn, piece.bound = true, piece.bound || piece.template == helm
	return p.does(commands.ItemEquip{InstanceID: piece.id}, "")
}

func (g *Generator) unequip(p *player) commands.Command {
	piece := p.findGear(func(piece *gear) bool { return piece.worn && piece.template == sword })
	if piece == nil {
		return cannot
	}
	piece.worn = false
	return p.does(commands.ItemUnequip{Slot: "weapon"}, "")
}

func (g *Generator) upgrade(p *player) commands.Command {
	costs := []struct {
		id     string
		amount int64
	}{{ore, 8}, {gold, 100}, {gold, 500}}
	piece := p.findGear(func(piece *gear) bool { return piece.template == sword && !piece.locked && piece.level < len(costs) })
	if piece == nil || !p.spend(costs[piece.level].id, costs[piece.level].amount) {
		return cannot
	}
	// The try may destroy it. If not, the result brings it back.
	if piece.level++; piece.level == len(costs) {
		p.forgetGear(piece.id)
	}
	return p.does(commands.ItemUpgrade{InstanceID: piece.id}, "smithy")
}

func (g *Generator) fight(p *player) commands.Command {
	piece := p.findGear(func(piece *gear) bool { return piece.worn })
	if piece == nil {
		return cannot
	}
	piece.damaged = true
	return p.does(commands.ItemWear{InstanceID: piece.id, Amount: g.between(1, 15)}, "combat")
}

func (g *Generator) repair(p *player) commands.Command {
	piece := p.findGear(func(piece *gear) bool { return piece.damaged && piece.template == sword })
	if piece == nil || !p.spend(gold, 20) {
		return cannot
	}
	piece.damaged = false
	return p.does(commands.ItemRepair{InstanceID: piece.id}, "smithy")
}

func (g *Generator) toggleLock(p *player) commands.Command {
	piece := p.findGear(func(piece *gear) bool { return piece.locked })
	if piece == nil {
		piece = p.findGear(func(piece *gear) bool { return piece.level > 0 })
	}
	if piece == nil {
		return cannot
	}
	piece.locked = !piece.locked
	return p.does(commands.ItemLock{InstanceID: piece.id, Locked: piece.locked}, "")
}

func (g *Generator) discardGear(p *player) commands.Command {
	if len(p.gear) <= wardrobe {
		return cannot
	}
	piece := p.giveUpGear((*gear).spare)
	switch {
	case piece == nil:
		return cannot
	case piece.template == helm:
		return p.does(commands.Consume(piece.goods()), "salvage")
	}
	return p.does(commands.ShopSell(piece.goods()), "vendor")
}
