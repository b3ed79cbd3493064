package rules

import (
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
)

// collect hands the player goods that they asked for from an escrow. All must fit, apart from
// what duplicates arrive as.
func (d *draft) collect(goods commands.Goods, escrow string) error {
	if err := d.checkTransferable(goods); err != nil {
		return err
	}
	kept, copies, err := d.splitGoods(goods)
	if err != nil {
		return err
	}
	if err := d.receive(kept, escrow); err != nil {
		return err
	}
	return d.convertCopies(copies, escrow)
}

// splitGoods divides goods that exist into those that the player may own and those past maxOwned.
func (d *draft) splitGoods(goods commands.Goods) (kept, copies commands.Goods, _ error) {
	var coming arriving
	kept.Currencies = goods.Currencies
	instances, err := d.instances(goods.Instances)
	if err != nil {
		return kept, copies, err
	}
	if kept.Items, copies.Items, err = d.splitCopies(goods.Items, &coming); err != nil {
		return kept, copies, err
	}
	for _, instance := range instances {
		if err := d.checkUnlapsed(instance); err != nil {
			return kept, copies, err
		}
		switch n, err := d.excess(instance.TemplateID, 1, &coming); {
		case err != nil:
			return kept, copies, err
		case n > 0:
			copies.Instances = append(copies.Instances, instance.InstanceID)
		default:
			kept.Instances = append(kept.Instances, instance.InstanceID)
		}
	}
	return kept, copies, nil
}

// sifted divides a mail's goods before a claim places them.
type sifted struct {
	// kept may go to the player, and withheld must wait for another claim.
	kept, withheld commands.Goods
	// gone says that something has left the mail: a duplicate, or a rental past its deadline.
	gone bool
}

// sift settles what in a mail can never reach the bag, as far as the claim's allowance goes.
func (d *draft) sift(goods commands.Goods, mail string) (s sifted, err error) {
	var coming arriving
	var copies []commands.Item
	s.kept.Currencies = goods.Currencies
	if s.kept.Items, copies, err = d.splitCopies(goods.Items, &coming); err != nil {
		return s, err
	}
	for _, item := range copies {
		if n := min(item.Quantity, d.convertible(item.TemplateID)); n > 0 && d.mayClaimMore() {
			converted := commands.Goods{Items: []commands.Item{{TemplateID: item.TemplateID, Quantity: n}}}
			if err := d.convertCopies(converted, mail); err != nil {
				return s, err
			}
			item.Quantity, s.gone = item.Quantity-n, true
		}
		if item.Quantity > 0 {
			s.withheld.Items = append(s.withheld.Items, item)
		}
	}
	return s, d.siftInstances(&s, goods.Instances, mail, &coming)
}

// readPastRoom is how many mailed instances a command reads whatever the bag's room, since a duplicate needs none.
func readPastRoom(c *catalog.Catalog) int {
	if c.LimitsEquipment() {
		return maxMailEntries
	}
	return 0
}

// siftInstances reads only as many as the bag has room for, and passes on the rest unread: they cannot be placed.
func (d *draft) siftInstances(s *sifted, ids []string, mail string, coming *arriving) error {
	spare := max(0, readPastRoom(d.Catalog)-d.gearCount.sifted)
	for len(ids) > 0 {
		room := min(d.bag.room()+spare, d.allowance-len(d.bag.changes), d.allowance-len(d.postings)) - len(s.kept.Instances)
		if room <= 0 {
			break
		}
		if s.gone {
			// Room that is never used up would otherwise have the command decided again for each few.
			if err := d.require(state.KindInstance, ids...); err != nil {
				return err
			}
		}
		instances, err := d.instances(ids[:min(room, len(ids))])
		if err != nil {
			return err
		}
		ids, d.gearCount.sifted = ids[len(instances):], d.gearCount.sifted+len(instances)
		for _, instance := range instances {
			one := commands.Goods{Instances: []string{instance.InstanceID}}
			if d.lapsed(instance) {
				if s.gone, err = true, d.transfer(one, mail, expirySink); err != nil {
					return err
				}
				continue
			}
			n, err := d.excess(instance.TemplateID, 1, coming)
			switch {
			case err != nil:
			case n == 0:
				s.kept.Instances = append(s.kept.Instances, instance.InstanceID)
			case d.convertible(instance.TemplateID) > 0 && d.mayClaimMore():
				s.gone, err = true, d.convertCopies(one, mail)
			default:
				s.withheld.Instances = append(s.withheld.Instances, instance.InstanceID)
			}
			if err != nil {
				return err
			}
		}
	}
	s.kept.Instances = append(s.kept.Instances, ids...)
	return nil
}

func (d *draft) mayClaimMore() bool {
	return len(d.postings) < d.allowance && len(d.bag.changes) < d.allowance
}
