package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const expirySink = "sink:expiry"

// lapsed is true of a rental from its deadline on, however late the sweeper is.
func (d *draft) lapsed(instance *state.Instance) bool {
	return instance.ExpiresAt != nil && !d.Now.Before(*instance.ExpiresAt)
}

func (d *draft) checkUnlapsed(instance *state.Instance) error {
	if d.lapsed(instance) {
		return refuse(events.Closed, instance.InstanceID, "instance %q is a rental that ended at %s", instance.ExpiresAt.Format(time.RFC3339))
	}
	return nil
}

// endWithRentals brings a new trade's or order's deadline forward to that of its first rental, so
// that nobody can pay for one that has ended.
func (d *draft) endWithRentals(escrow *state.Escrow, ids []string) error {
	instances, err := d.instances(ids)
	for _, instance := range instances {
		if instance.ExpiresAt != nil && instance.ExpiresAt.Before(*escrow.ExpiresAt) {
			escrow.ExpiresAt = instance.ExpiresAt
		}
	}
	return err
}

// rentalEndsBy reports whether an order holds a rental whose deadline is no later than a time.
func rentalEndsBy(order *state.Order, at time.Time) bool {
	return slices.ContainsFunc(order.Lots, func(lot state.Lot) bool { return lot.ExpiresAt != nil && !at.Before(*lot.ExpiresAt) })
}

// dropLapsed destroys the ended rentals among goods that are leaving an escrow, and returns the rest.
func (d *draft) dropLapsed(goods commands.Goods, escrow string) (commands.Goods, error) {
	instances, err := d.instances(goods.Instances)
	if err != nil {
		return goods, err
	}
	goods.Instances = nil
	for _, instance := range instances {
		if !d.lapsed(instance) {
			goods.Instances = append(goods.Instances, instance.InstanceID)
		} else if err := d.transferInstance(instance, escrow, expirySink); err != nil {
			return goods, err
		}
	}
	return goods, nil
}

// holderOf names the document whose account holds an instance in escrow.
func holderOf(instance *state.Instance) (state.Kind, string) {
	kind, id, _ := strings.Cut(instance.Owner, ":")
	if kind == string(state.KindGuild) {
		return state.KindVault, id
	}
	return state.Kind(kind), id
}

func (d *draft) expireRental(instance *state.Instance) error {
	id := instance.InstanceID
	switch _, playerID := instance.Deadline(); {
	case instance.Location == state.Destroyed:
		return refuse(events.Closed, id, "instance %q was destroyed")
	case !d.lapsed(instance):
		return refuse(events.NotAllowed, id, "%q has not reached a deadline")
	case playerID != d.request.PlayerID:
		return refuse(events.NotAllowed, id, "%q expires under another player's id")
	case instance.Owner == d.self:
		d.notify(playerID, events.NoticeRentalEnded, d.self)
		return d.destroy(instance, expirySink)
	}
	kind, holderID := holderOf(instance)
	holder, err := find[state.Document](d, kind, holderID)
	if err != nil {
		return err
	}
	one := commands.Goods{Instances: []string{id}}
	switch holder := holder.(type) {
	case *state.Vault:
		edit(d, holder).Goods, err = d.without(holder.Goods, one)
	case *state.Mail:
		mail := edit(d, holder)
		if mail.Goods, err = d.without(mail.Goods, one); entries(mail.Goods) == 0 {
			mail.Status = state.Expired
		}
		d.notify(mail.To, events.NoticeRentalEnded, accountOf(mail))
	case *state.Trade, *state.Order:
		// Its deadline is no later than the rental's, and closing it drops the rental.
		return d.closeOverdue(holder)
	default:
		return fmt.Errorf("no rule takes instance %s from %s", id, instance.Owner)
	}
	if err != nil {
		return err
	}
	return d.transferInstance(instance, instance.Owner, expirySink)
}

func (f *forecast) expiring(kind state.Kind, id string) {
	switch document := f.closing(kind, id).(type) {
	case *state.Standing:
		f.leaving()
	case *state.CatalogVersion:
		f.catalogs(0)
	case *state.Mail:
		f.standings(document.To)
	case *state.Instance:
		if document.Location != state.InEscrow {
			return
		}
		if kind, id := holderOf(document); kind == state.KindTrade || kind == state.KindOrder {
			f.closing(kind, id)
		} else {
			f.want(kind, id)
		}
	}
}
