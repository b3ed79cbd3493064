package fold

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// stepsOf returns nil for a lone step that has only its type.
func stepsOf(e *events.Event, player string) (steps []query.CommandStep) {
	for _, step := range e.Data.Steps {
		if step.Postings = nil; player != e.Subject {
			step = events.Step{Command: step.Command}
		}
		if step.Count > 0 || !reflect.DeepEqual(step, events.Step{Command: e.Data.Command}) {
			steps = append(steps, query.CommandStep(step))
		}
	}
	if player != e.Subject {
		return slices.CompactFunc(steps, func(a, b query.CommandStep) bool { return a.Command == b.Command })
	}
	return steps
}

func ran(e *events.Event, command string) bool {
	return e.Data.Command == command || slices.ContainsFunc(e.Data.Steps, func(s events.Step) bool { return s.Command == command })
}

// addChanges says what the player's own command did that its postings do not.
func addChanges(entry *query.Entry, e *events.Event) error {
	moved, owes := map[string]bool{}, false
	for _, posting := range e.Data.Postings {
		owes = owes || posting.From == events.SourceDebt || posting.To == events.SinkDebt
		if posting.InstanceID != "" {
			moved[posting.InstanceID] = true
		}
	}
	// Most commands only move goods, and are spared a second decoding.
	onlyMoves := len(e.Data.Postings) > 0 && len(moved) == len(entry.Instances) && e.Data.Command != "batch" && !strings.HasPrefix(e.Data.Command, "player.")
	if onlyMoves && !owes || e.Data.Status != events.Applied {
		return nil
	}
	effects, err := effectsOf[state.Effects](e)
	if err != nil {
		return err
	}
	add := func(kind, id, of, value string) {
		entry.Changes = append(entry.Changes, query.Change{Kind: kind, ID: id, Of: of, Value: value})
	}
	if effects.Level != nil {
		add("level", "", "", strconv.Itoa(*effects.Level))
	}
	if effects.BagSlots != nil {
		add("bagSlots", "", "", strconv.Itoa(*effects.BagSlots))
	}
	if effects.AccountID != nil {
		add("account", "", "", map[bool]string{true: "set"}[*effects.AccountID != ""])
	}
	if r := effects.Restriction; r != nil {
		var until string
		if r.Until != nil {
			until = r.Until.Format(time.RFC3339)
		}
		switch {
		case r.Closed:
			add("restriction", "", "", "closed")
		case r.InForce(e.Time):
			add("restriction", "", until, string(r.Scope))
		default:
			add("restriction", "", "", "")
		}
	}
	for _, asset := range slices.Sorted(maps.Keys(effects.Debts)) {
		add("debt", asset, "", strconv.FormatInt(effects.Debts[asset], 10))
	}
	if ran(e, "item.move") || len(e.Data.Postings)+len(effects.Instances) == 0 {
		for _, slot := range effects.Slots {
			add("slot", strconv.Itoa(slot.Slot), slot.TemplateID, strconv.FormatInt(slot.Quantity, 10))
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(effects.Equipment)) {
		add("equipment", slot, "", effects.Equipment[slot])
	}
	for _, instance := range effects.Instances {
		if !moved[instance.InstanceID] {
			add("instance", instance.InstanceID, instance.TemplateID, condition(instance))
		}
	}
	if ran(e, "counter.set") {
		for _, name := range slices.Sorted(maps.Keys(effects.Counters)) {
			add("counter", name, "", strconv.FormatInt(effects.Counters[name], 10))
		}
	}
	for _, trade := range effects.Trades {
		if entries := len(trade.Goods.Currencies) + len(trade.Goods.Items) + len(trade.Goods.Instances); entries == 0 {
			add("escrow", "trade:"+trade.ID, "", string(trade.Status))
		}
	}
	entry.Changes = append(entry.Changes, roles(effects.Guilds, e.Data.Notices)...)
	return nil
}

func condition(instance *state.Instance) string {
	lock := "unlocked"
	if instance.Locked {
		lock = "locked"
	}
	return fmt.Sprintf("+%d, durability %d, %s", instance.UpgradeLevel, instance.Durability, lock)
}

// addRoles tells a player what another's command made of their place in a guild.
func addRoles(entry *query.Entry, e *events.Event) error {
	if !slices.ContainsFunc(entry.Notices, func(n events.Notice) bool { return n.Kind == events.NoticeRole }) {
		return nil
	}
	effects, err := effectsOf[struct {
		Guilds []*state.Guild `json:"guilds"`
	}](e)
	entry.Changes = roles(effects.Guilds, entry.Notices)
	return err
}

// roles gives the role of each player who has a notice of it, and of a guild's only member, as its founder is.
func roles(guilds []*state.Guild, notices []events.Notice) (changes []query.Change) {
	for _, guild := range guilds {
		held, told := map[string]string{}, map[string]bool{}
		for _, member := range guild.Members {
			held[member.PlayerID] = string(member.Role)
		}
		for _, notice := range notices {
			if notice.Kind == events.NoticeRole && notice.About == "guild:"+guild.ID {
				told[notice.PlayerID] = true
			}
		}
		if len(told) == 0 && len(guild.Members) == 1 {
			told[guild.Members[0].PlayerID] = true
		}
		for _, player := range slices.Sorted(maps.Keys(told)) {
			changes = append(changes, query.Change{Kind: "member", ID: player, Of: guild.ID, Value: held[player]})
		}
	}
	return changes
}
