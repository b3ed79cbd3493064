package mongostore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"

	"github.com/satchel/satchel/internal/core/state"
)

// currentControls misses no change that was committed before the call. A new primary can answer a
// majority read from seconds before its election. No write is conditional on the controls, so a lane
// would then decide under an old catalog, or with a feature on that staff have switched off.
func (s *Store) currentControls(ctx context.Context) (state.Document, error) {
	read := func(concern *readconcern.ReadConcern) (state.Document, int64, error) {
		collection := s.db.Collection(state.ControlsKey.Kind.Collection(), options.Collection().SetReadConcern(concern))
		found, err := findAll[*state.Controls](ctx, collection, equals("_id", state.ControlsKey.ID))
		if len(found) == 0 {
			return nil, 0, err
		}
		return found[0], found[0].Version, err
	}
	_, latest, err := read(readconcern.Local())
	if err != nil {
		return nil, err
	}
	controls, committed, err := read(readconcern.Majority())
	if err == nil && committed < latest {
		// This one costs a durable write.
		controls, _, err = read(readconcern.Linearizable())
	}
	return controls, err
}
