package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/app/gateway"
	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/events"
)

type showCommand struct {
	Player string `arg:"" help:"The player's id."`
	JSON   bool   `help:"Print a JSON object."`
}

const shownMail = 200

// inventory is all that a player holds, as of one moment.
type inventory struct {
	gateway.Profile
	Slots     []events.Slot     `json:"slots"`
	Instances []events.Instance `json:"instances"`
	// Inbox is its first page.
	Inbox    []*state.Mail `json:"inbox,omitempty"`
	MoreMail bool          `json:"moreMail,omitzero"`
}

func (c showCommand) Run(ctx context.Context, env *service.Env) error {
	if err := intake.CheckID(c.Player); err != nil {
		return fmt.Errorf("the player's id %w", err)
	}
	db := env.State()
	inUse, err := liveops.ReadInUse(ctx, db, new(catalog.Catalog))
	if err != nil {
		return err
	}
	definitions := inUse.Catalog
	if definitions.Hash == "" {
		fmt.Fprintf(os.Stderr, "warning: no processor has run in namespace %q of this database, so it has no catalog to give names and the default bag size\n", env.Namespace)
	}
	held, err := db.Inventory(ctx, c.Player)
	if err != nil {
		return err
	}
	inbox, err := store.Inboxes{Players: db, Documents: db, Escrows: db}.Page(ctx, c.Player, time.Now(), store.Paging{Limit: shownMail})
	if err != nil {
		return err
	}
	shown := inventory{gateway.PresentProfile(held.Profile, definitions), held.Slots, held.Instances, inbox.Items, inbox.Next != ""}
	if c.JSON {
		return printIndented(shown)
	}
	table := newTable()
	shown.print(table, definitions)
	shown.printInbox(table)
	return table.Flush()
}

// print needs no escaping: neither an id nor a catalog's name can hold a control character.
func (v inventory) print(table io.Writer, definitions *catalog.Catalog) {
	fmt.Fprintf(table, "Player %s: version %d, level %d, %d of %d bag slots filled\n", v.PlayerID, v.Version, v.Level, len(v.Slots), v.BagSlots)
	if v.AccountID != "" {
		fmt.Fprintf(table, "Account %s\n", v.AccountID)
	}
	switch r := v.Restriction; {
	case r == nil:
	case r.Closing:
		fmt.Fprintln(table, "Closed, and still being cleared")
	case r.Closed:
		fmt.Fprintln(table, "Closed")
	default:
		fmt.Fprintf(table, "Restricted (%s), ends %s\n", r.Scope, describeDeadline(r.Until))
	}
	v.printWallet(table)

	instances := map[string]events.Instance{}
	for _, instance := range v.Instances {
		instances[instance.InstanceID] = instance
	}
	row := func(place, templateID string, quantity int64, instanceID string) {
		var name catalog.Name
		if item := definitions.Items[templateID]; item != nil {
			name = item.Name
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", place, templateID, gateway.NameIn(name, nil, "-"), quantity, describeInstance(instances[instanceID]))
	}
	if len(v.Equipment)+len(v.Slots) > 0 {
		fmt.Fprintln(table, "\nSLOT\tTEMPLATE\tNAME\tQUANTITY\tINSTANCE")
	}
	for _, slot := range slices.Sorted(maps.Keys(v.Equipment)) {
		row(slot, instances[v.Equipment[slot]].TemplateID, 1, v.Equipment[slot])
	}
	for _, slot := range v.Slots {
		row(fmt.Sprint(slot.Slot), slot.TemplateID, slot.Quantity, slot.InstanceID)
	}
}

func (v inventory) printWallet(table io.Writer) {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(v.Currencies)), maps.Keys(v.Regen))
	slices.Sort(ids)
	if len(ids) > 0 {
		fmt.Fprintln(table, "\nCURRENCY\tBALANCE")
	}
	for _, id := range slices.Compact(ids) {
		fmt.Fprintf(table, "%s\t%d", id, v.Currencies[id])
		if refill, ok := v.Regen[id]; ok {
			fmt.Fprintf(table, "\trefills to %d", refill.UpTo)
			if !refill.NextAt.IsZero() {
				fmt.Fprintf(table, ", next at %s", refill.NextAt.Format(time.RFC3339))
			}
		}
		fmt.Fprintln(table)
	}
	if len(v.Debts) > 0 {
		fmt.Fprintln(table, "\nDEBT\tOWED")
	}
	for _, asset := range slices.Sorted(maps.Keys(v.Debts)) {
		fmt.Fprintf(table, "%s\t%d\n", asset, v.Debts[asset])
	}
}

func (v inventory) printInbox(table io.Writer) {
	if len(v.Inbox) > 0 {
		fmt.Fprintln(table, "\nMAIL\tCAUSE\tFROM\tMESSAGE\tEXPIRES\tGOODS")
	}
	for _, m := range v.Inbox {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", m.ID, m.Cause, cmp.Or(m.From, "-"), cmp.Or(m.MessageKey, "-"), describeDeadline(m.ExpiresAt), describeMailed(m.Goods))
	}
	if v.MoreMail {
		fmt.Fprintln(table, "There is more mail: satchel export lists it all.")
	}
}

func describeInstance(instance events.Instance) string {
	if instance.InstanceID == "" {
		return "-"
	}
	traits := []string{fmt.Sprintf("+%d", instance.UpgradeLevel), fmt.Sprintf("durability %d", instance.Durability)}
	for _, affix := range instance.Affixes {
		traits = append(traits, fmt.Sprintf("%s %g", affix.Stat, affix.Value))
	}
	if instance.Locked {
		traits = append(traits, "locked")
	}
	if instance.Bound {
		traits = append(traits, "bound")
	}
	if instance.ExpiresAt != nil {
		traits = append(traits, "until "+instance.ExpiresAt.Format(time.RFC3339))
	}
	return instance.InstanceID + " (" + strings.Join(traits, ", ") + ")"
}
