package mongostore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/events"
)

// Guild returns a roster, or nil if there is none.
func (s *Store) Guild(ctx context.Context, id string) (*state.Guild, error) {
	return findByID[state.Guild](ctx, s.db.Collection(guilds), id)
}

// Vault returns a vault and the instances in it, as of one moment, or nil if there is no such guild.
func (s *Store) Vault(ctx context.Context, id string) (vault *state.Vault, held []events.Instance, err error) {
	err = s.inSnapshot(ctx, func(ctx context.Context) (err error) {
		if vault, err = findByID[state.Vault](ctx, s.db.Collection(vaults), id); vault == nil {
			return err
		}
		held, err = s.findInstances(ctx, vault.Goods.Instances)
		return err
	})
	return vault, held, err
}

// PlayerGuilds lists a player's guilds by id. Each roster is cut down to that player's line.
func (s *Store) PlayerGuilds(ctx context.Context, playerID string, paging Paging) (Page[*state.Guild], error) {
	return listing[*state.Guild]{
		collection: guilds, filter: equals("members.playerId", playerID), key: keyByID,
		placeOf: func(g *state.Guild) place { return place{ID: g.ID} },
		index:   guildsByMember,
		projection: bson.D{
			{Key: "id", Value: 1},
			{Key: "members", Value: equals("$elemMatch", equals("playerId", playerID))},
		},
	}.page(ctx, s, paging)
}
