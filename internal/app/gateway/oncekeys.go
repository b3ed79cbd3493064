package gateway

import (
	"context"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

type onceKey struct {
	Key       string    `json:"key"`
	PlayerID  string    `json:"playerId"`
	RequestID string    `json:"requestId" doc:"The request that spent it. A UUID is in lower case."`
	SpentAt   time.Time `json:"spentAt"`
}

type onceKeyInput struct {
	Key id `path:"key"`
}

func (g *gateway) addOnceKeyRoute() {
	get(g, "/v1/once-keys/{key}", "getOnceKey", "Who spent a once key, and when", g.readOnceKey)
}

func (g *gateway) readOnceKey(ctx context.Context, in *onceKeyInput) (onceKey, error) {
	spent, err := store.Find[*state.OnceKey](ctx, g.documents, string(in.Key))
	if spent == nil && err == nil {
		// Any partition may have spent it, and a 404 would invite granting the receipt again.
		err = g.replays.checkAll(ctx)
	}
	return found("spent once key", in.Key, spent, err, func(k *state.OnceKey) onceKey {
		return onceKey{k.ID, k.PlayerID, k.RequestID, k.UpdatedAt.UTC()}
	})
}
