package mongostore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/events"
)

// Vault implements store.GuildReader.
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

// PlayerGuilds implements store.GuildReader.
func (s *Store) PlayerGuilds(ctx context.Context, playerID string, paging store.Paging) (store.Page[*state.Guild], error) {
	return listing[*state.Guild]{
		collection: guilds, filter: equals("members.playerId", playerID), key: keyByID,
		index: guildsByMember,
		projection: bson.D{
			{Key: "id", Value: 1},
			{Key: "members", Value: equals("$elemMatch", equals("playerId", playerID))},
		},
	}.page(ctx, s, paging)
}
