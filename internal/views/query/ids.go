package query

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"

	"github.com/satchel/satchel/internal/core/state"
)

// The ids view holds hashes and not ids, so its answers are candidates to check against the ledger or the state.

// Tag is the hash of an id.
type Tag int32

// ShortID is how much of a generated id the console shows.
const ShortID = 8

func tagOf(text string) Tag { return Tag(crc32.ChecksumIEEE([]byte(text))) }

// RequestTag marks the event of a canonical request id.
func RequestTag(id string) Tag { return tagOf("request " + id) }

// DocumentTag marks the event that made an instance, and every event that touched an escrow. The start of an id gives the same tag.
func DocumentTag(id string) Tag { return tagOf("document " + id[:min(len(id), ShortID)]) }

// Tags is some events' tags. Hundreds share a document, so that an event costs little more than its index keys.
type Tags struct {
	Tags []Tag `json:"tags" bson:"tags"`
	// Events has the partition and position for each tag, packed.
	Events []int64 `json:"events" bson:"events"`
}

const positionBits = 48

// Add tags an event.
func (t *Tags) Add(tag Tag, partition int, position int64) {
	t.Tags, t.Events = append(t.Tags, tag), append(t.Events, int64(partition)<<positionBits|position)
}

// Tagged returns up to limit of the events that have a tag, from among the oldest, and whether there are more.
func (r *Reader) Tagged(ctx context.Context, tag Tag, limit int) (origins []state.Origin, more bool, err error) {
	origins, err = read(ctx, r, IDsView, func(ctx context.Context, tables Tables) (origins []state.Origin, _ error) {
		for stored, err := range tables.Tagged(ctx, TagsTable, tag, limit+1) {
			var row Tags
			if err == nil {
				err = stored.Decode(&row)
			}
			if err != nil {
				return nil, err
			}
			for i, packed := range row.Events {
				if row.Tags[i] == tag && len(origins) <= limit {
					origins = append(origins, state.Origin{Partition: int(packed >> positionBits), Position: packed & (1<<positionBits - 1)})
				}
			}
		}
		return origins, nil
	})
	origins, more = origins[:min(len(origins), limit)], len(origins) > limit
	slices.SortFunc(origins, func(a, b state.Origin) int {
		return cmp.Or(a.Partition-b.Partition, cmp.Compare(a.Position, b.Position))
	})
	return slices.Compact(origins), more, err
}

// AccountTag marks the row of AccountsTable, whose key is a player, of each who has an account.
func AccountTag(id string) Tag { return tagOf("account " + id) }

// AccountPlayers returns up to limit of the players who may have an account, and whether there are more.
func (r *Reader) AccountPlayers(ctx context.Context, accountID string, limit int) (players []string, more bool, err error) {
	players, err = read(ctx, r, IDsView, func(ctx context.Context, tables Tables) (players []string, _ error) {
		for stored, err := range tables.Tagged(ctx, AccountsTable, AccountTag(accountID), limit+1) {
			if err != nil {
				return nil, err
			}
			players = append(players, stored.Key)
		}
		return players, nil
	})
	return players[:min(len(players), limit)], len(players) > limit, err
}
