package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.GuildCreate]{
		about: "Makes a guild that the player owns.",
		event: "satchel.guild.created",
		parse: func(o intake.Object) commands.GuildCreate { return commands.GuildCreate{GuildID: o.ID("guildId")} },
		loads: func(f *forecast, c commands.GuildCreate) { f.want(state.KindGuild, c.GuildID) },
		rule:  (*draft).guildCreate,
	})
	define(command[commands.GuildSetMember]{
		about: "Adds a member, changes their role or removes them.",
		event: "satchel.guild.member_set",
		parse: func(o intake.Object) commands.GuildSetMember {
			return commands.GuildSetMember{
				GuildID: o.ID("guildId"), MemberID: o.ID("memberId"),
				Role: intake.OneOf(o, "role", commands.RoleOwner, commands.RoleOfficer, commands.RoleMember, commands.RoleNone),
			}
		},
		loads: func(f *forecast, c commands.GuildSetMember) {
			f.guild(c.GuildID, nil)
			f.standings(c.MemberID)
		},
		rule: (*draft).guildSetMember,
	})
	define(command[commands.GuildDeposit]{
		about: "Moves goods into a guild's vault.",
		event: "satchel.goods.deposited",
		parse: func(o intake.Object) commands.GuildDeposit {
			return commands.GuildDeposit{GuildID: o.ID("guildId"), Goods: o.Goods("goods", intake.HeldGoods)}
		},
		loads: func(f *forecast, c commands.GuildDeposit) { f.guild(c.GuildID, c.Goods.Instances) },
		rule:  (*draft).guildDeposit,
	})
	define(command[commands.GuildWithdraw]{
		about: "Moves goods out of a guild's vault.",
		event: "satchel.goods.withdrawn",
		parse: func(o intake.Object) commands.GuildWithdraw {
			return commands.GuildWithdraw{GuildID: o.ID("guildId"), Goods: o.Goods("goods", intake.HeldGoods)}
		},
		loads: func(f *forecast, c commands.GuildWithdraw) { f.guild(c.GuildID, c.Goods.Instances) },
		rule:  (*draft).guildWithdraw,
	})
	define(command[commands.GuildDisband]{
		about: "Ends a guild whose vault is empty, which frees its id.",
		event: "satchel.guild.disbanded",
		since: format.Two,
		parse: func(o intake.Object) commands.GuildDisband { return commands.GuildDisband{GuildID: o.ID("guildId")} },
		loads: func(f *forecast, c commands.GuildDisband) { f.guild(c.GuildID, nil) },
		rule:  (*draft).guildDisband,
	})
}

func (d *draft) guildCreate(c commands.GuildCreate) error {
	found, err := d.lookup(state.KindGuild, c.GuildID)
	members := []state.Member{{PlayerID: d.request.PlayerID, Role: commands.RoleOwner}}
	switch guild, _ := found.(*state.Guild); {
	case err != nil:
		return err
	case guild == nil:
		d.create(&state.Guild{ID: c.GuildID, Members: members})
		d.create(&state.Vault{ID: c.GuildID})
	case len(guild.Members) == 0:
		edit(d, guild).Members = members
	default:
		return refuse(events.NotAllowed, c.GuildID, "guild %q already exists")
	}
	return nil
}

// guildDisband leaves a guild with no members, since a shared document is never deleted.
func (d *draft) guildDisband(c commands.GuildDisband) error {
	m, err := d.membership(c.GuildID)
	switch {
	case err != nil:
		return err
	case m.role != commands.RoleOwner:
		return refuse(events.NotAllowed, c.GuildID, "only an owner disbands guild %q")
	case entries(m.vault.Goods) > 0:
		return refuse(events.NotAllowed, c.GuildID, "the vault of guild %q is not empty")
	}
	for _, member := range m.guild.Members {
		d.notify(member.PlayerID, events.NoticeRole, guildAccount(c.GuildID))
	}
	edit(d, m.guild).Members = []state.Member{}
	// A deposit only reads the roster. Writing the vault makes it conflict with this.
	edit(d, m.vault)
	return nil
}

// membership is a guild as one of its members finds it.
type membership struct {
	guild *state.Guild
	vault *state.Vault
	role  commands.Role
}

func (d *draft) membership(guildID string) (m membership, err error) {
	if m.guild, err = find[*state.Guild](d, state.KindGuild, guildID); err != nil {
		return m, err
	}
	if len(m.guild.Members) == 0 {
		return m, refuse(events.NotFound, guildID, "guild %q was disbanded")
	}
	i, ok := findMember(m.guild.Members, d.request.PlayerID)
	if !ok {
		return m, refuse(events.NotAllowed, guildID, "the player is not in guild %q")
	}
	m.role = m.guild.Members[i].Role
	if m.vault, err = find[*state.Vault](d, state.KindVault, guildID); err == nil {
		// Any step copies the roster or the vault.
		d.spend(len(m.guild.Members)/10+entries(m.vault.Goods), entryWork)
	}
	return m, err
}

func findMember(members []state.Member, playerID string) (int, bool) {
	return slices.BinarySearchFunc(members, playerID, func(m state.Member, id string) int { return cmp.Compare(m.PlayerID, id) })
}

func (d *draft) guildSetMember(c commands.GuildSetMember) error {
	m, err := d.membership(c.GuildID)
	if err != nil {
		return err
	}
	if leaving := c.MemberID == d.request.PlayerID && c.Role == commands.RoleNone; m.role != commands.RoleOwner && !leaving {
		return refuse(events.NotAllowed, c.GuildID, "only an owner of guild %q sets roles")
	}
	if c.Role != commands.RoleNone {
		if err := d.checkUnclosed(c.MemberID); err != nil {
			return err
		}
	}
	members := slices.Clone(m.guild.Members)
	switch i, listed := findMember(members, c.MemberID); {
	case listed && c.Role == commands.RoleNone:
		members = slices.Delete(members, i, i+1)
	case listed:
		members[i].Role = c.Role
	case c.Role == commands.RoleNone:
		return refuse(events.NotFound, c.MemberID, "player %q is not in guild %q", c.GuildID)
	case len(members) >= maxMembers:
		return overLimit(c.GuildID, "guild members", maxMembers+1, maxMembers)
	default:
		members = slices.Insert(members, i, state.Member{PlayerID: c.MemberID, Role: c.Role})
	}
	if !slices.ContainsFunc(members, func(m state.Member) bool { return m.Role == commands.RoleOwner }) {
		return refuse(events.NotAllowed, c.GuildID, "guild %q would have no owner")
	}
	edit(d, m.guild).Members = members
	// A withdrawal only reads the roster. Writing the vault makes it conflict with this change.
	edit(d, m.vault)
	d.notify(c.MemberID, events.NoticeRole, guildAccount(c.GuildID))
	return nil
}

func (d *draft) guildDeposit(c commands.GuildDeposit) error {
	m, err := d.membership(c.GuildID)
	if err != nil {
		return err
	}
	if err := d.surrender(c.Goods, guildAccount(c.GuildID)); err != nil {
		return err
	}
	held := m.vault.Goods
	for _, id := range currenciesOf(c.Goods) {
		if room := max(0, d.capOf(id)-held.Currencies[id]); c.Goods.Currencies[id] > room {
			return noRoom(events.CapExceeded, currencyAsset(id), c.Goods.Currencies[id], room, d.capOf(id))
		}
	}
	goods, err := merged(held, c.Goods)
	if err != nil {
		return err
	}
	// A vault that a patch has shrunk still takes what needs no new slot.
	if slots, size := d.vaultSlots(goods), int64(d.Catalog.Guilds.VaultSlots); slots > size && slots > d.vaultSlots(held) {
		return reject(events.BagFull, events.Details{ID: c.GuildID, Required: new(min(slots, maxAmount)), Limit: new(size)},
			"the vault of guild %q has %d slots, and would need %d", c.GuildID, size, slots)
	}
	return d.fillVault(m.vault, goods)
}

// fillVault sets what a vault holds, within the limits that no catalog changes.
func (d *draft) fillVault(vault *state.Vault, goods commands.Goods) error {
	if entries(goods) > maxVaultEntries {
		return overLimit(vault.ID, "entries in one vault", int64(entries(goods)), maxVaultEntries)
	}
	edit(d, vault).Goods = goods
	return checkSize(d, goods, 0, maxVaultBytes, "one vault")
}

// vaultSlots counts as a tidy bag would.
func (d *draft) vaultSlots(goods commands.Goods) int64 {
	slots := int64(len(goods.Instances))
	for _, item := range goods.Items {
		slots = sum(slots, (item.Quantity-1)/d.maxStack(item.TemplateID)+1)
	}
	return slots
}

func (d *draft) guildWithdraw(c commands.GuildWithdraw) error {
	m, err := d.membership(c.GuildID)
	if err != nil {
		return err
	}
	if m.role != commands.RoleOwner && m.role != commands.RoleOfficer {
		return refuse(events.NotAllowed, c.GuildID, "only an officer or owner of guild %q withdraws")
	}
	rest, err := d.without(m.vault.Goods, c.Goods)
	if err != nil {
		return err
	}
	edit(d, m.vault).Goods = rest
	return d.collect(c.Goods, guildAccount(c.GuildID))
}

// without returns what a vault holds once goods have left it.
func (d *draft) without(held, goods commands.Goods) (commands.Goods, error) {
	rest := commands.Goods{Currencies: maps.Clone(held.Currencies), Items: slices.Clone(held.Items), Instances: slices.Clone(held.Instances)}
	d.spend(entries(goods)*entries(held)/comparisonsPerWork, 1)
	for _, id := range currenciesOf(goods) {
		switch balance, amount := rest.Currencies[id], goods.Currencies[id]; {
		case balance == 0 && d.Catalog.Currencies[id] == nil:
			return rest, d.noCurrency(id)
		case balance < amount:
			return rest, insufficient(events.InsufficientFunds, currencyAsset(id), amount, balance)
		case balance == amount:
			delete(rest.Currencies, id)
		default:
			rest.Currencies[id] -= amount
		}
	}
	for _, item := range goods.Items {
		switch i := slices.IndexFunc(rest.Items, func(held commands.Item) bool { return held.TemplateID == item.TemplateID }); {
		case i < 0:
			return rest, d.lacking(item, 0)
		case rest.Items[i].Quantity < item.Quantity:
			return rest, d.lacking(item, rest.Items[i].Quantity)
		case rest.Items[i].Quantity == item.Quantity:
			rest.Items = slices.Delete(rest.Items, i, i+1)
		default:
			rest.Items[i].Quantity -= item.Quantity
		}
	}
	for _, id := range goods.Instances {
		i := slices.Index(rest.Instances, id)
		if i < 0 {
			return rest, refuse(events.NotFound, id, "instance %q is not held there")
		}
		rest.Instances = slices.Delete(rest.Instances, i, i+1)
	}
	// Merging turns what is now empty into nil, as decoding the event would.
	return merged(rest)
}

func (f *forecast) guild(id string, instances []string) {
	f.want(state.KindGuild, id)
	f.want(state.KindVault, id)
	f.instances(instances...)
}
