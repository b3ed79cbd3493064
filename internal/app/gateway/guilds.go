package gateway

import (
	"cmp"
	"context"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

type guild struct {
	ID      string         `json:"id"`
	Members []state.Member `json:"members"`
}

type vault struct {
	GuildID   string            `json:"guildId"`
	Goods     commands.Goods    `json:"goods"`
	Instances []events.Instance `json:"instances" doc:"The instances that the goods name."`
}

type membership struct {
	GuildID string        `json:"guildId"`
	Role    commands.Role `json:"role"`
}

type guildInput struct {
	GuildID id `path:"guildId"`
}

type membershipsInput struct {
	OfPlayer
	Paging
}

func (g *gateway) addGuildRoutes() {
	get(g, "/v1/players/{playerId}/guilds", "listMemberships", "The guilds that a player is in",
		func(ctx context.Context, in *membershipsInput) (page[membership], error) {
			joined, err := g.guilds.PlayerGuilds(ctx, in.player(), in.stored())
			return presentPage(joined, func(r *state.Guild) membership { return membership{r.ID, r.Members[0].Role} }), err
		})
	get(g, "/v1/guilds/{guildId}", "getGuild", "A guild's roster",
		func(ctx context.Context, in *guildInput) (guild, error) {
			roster, err := g.roster(ctx, in.GuildID)
			return found("guild", in.GuildID, roster, err, func(r *state.Guild) guild { return guild{r.ID, r.Members} })
		})
	get(g, "/v1/guilds/{guildId}/vault", "getVault", "A guild's goods",
		func(ctx context.Context, in *guildInput) (vault, error) {
			if roster, err := g.roster(ctx, in.GuildID); roster == nil {
				return vault{}, cmp.Or(err, noSuch("guild", in.GuildID))
			}
			stored, held, err := g.guilds.Vault(ctx, string(in.GuildID))
			return found("guild", in.GuildID, stored, err, func(v *state.Vault) vault { return vault{v.ID, v.Goods, held} })
		})
}

// roster returns nil for a guild that was never made, or was disbanded.
func (g *gateway) roster(ctx context.Context, guildID id) (*state.Guild, error) {
	roster, err := store.Find[*state.Guild](ctx, g.documents, string(guildID))
	if roster == nil || len(roster.Members) == 0 {
		return nil, err
	}
	return roster, err
}
