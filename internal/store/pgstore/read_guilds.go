package pgstore

import (
	"cmp"
	"context"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/events"
)

// Vault implements store.GuildReader.
func (s *Store) Vault(ctx context.Context, id string) (vault *state.Vault, held []events.Instance, err error) {
	err = s.read(ctx, func(t *trip) {
		byKey(ctx, t, []state.Key{{Kind: state.KindVault, ID: id}}, func(v *state.Vault) { vault = v })
		t.instances(ctx, &held, `WHERE kind = 'instance' AND id = ANY(ARRAY(
			SELECT jsonb_array_elements_text(NS.as_jsonb(body) #> '{goods,instances}')
			FROM NS.shared_documents WHERE kind = 'vault' AND id = $1)) ORDER BY id`, id)
	})
	return vault, held, err
}

// PlayerGuilds implements store.GuildReader. OFFSET 0 keeps the planner from walking every
// document in the order of ids, in the hope of meeting the player soon.
func (s *Store) PlayerGuilds(ctx context.Context, playerID string, paging store.Paging) (store.Page[*state.Guild], error) {
	last, err := paging.After()
	if err != nil {
		return store.Page[*state.Guild]{}, err
	}
	var found []*state.Guild
	err = s.read(ctx, func(t *trip) {
		t.add("SET LOCAL enable_bitmapscan = on") // the only way to read a GIN index
		query := t.add(`
			SELECT id, NS.as_jsonb(body) -> 'members' -> (array_position(members, $1) - 1) FROM (
				SELECT * FROM (SELECT id, members, body FROM NS.shared_documents WHERE members @> ARRAY[$1::text] OFFSET 0) joined
				WHERE id > $2 ORDER BY id LIMIT $3
			) page ORDER BY id`, playerID, cmp.Or(last, &store.Place{}).ID, paging.Limit+1)
		var id string
		var line state.Member
		t.each(query, []any{&id, &line}, func() error {
			found = append(found, &state.Guild{ID: id, Members: []state.Member{line}})
			return nil
		})
	})
	return fill(paging, found, err)
}
