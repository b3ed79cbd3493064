package rules

import (
	"fmt"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/events"
)

// IsRetry reports whether a request is the command that its id's first event answered.
func IsRetry(request *intake.Request, first *state.Event) bool {
	stored := first.Data.Replay.Fingerprint
	return stored == request.Fingerprint || stored == request.FirstFormatFingerprint
}

// fingerprintAt is the one to store, so that any release which may serve the format knows a retry.
func fingerprintAt(active format.Format, request *intake.Request) string {
	if active == format.One {
		return request.FirstFormatFingerprint
	}
	return request.Fingerprint
}

// Repeat answers a request whose id already has an event, and changes nothing. Unless it is a
// retry, the world must hold its player.
func Repeat(world *state.World, request *intake.Request, first *state.Event) events.Result {
	if IsRetry(request, first) {
		result := first.Result()
		result.RequestID, result.Duplicate = request.RequestID, true
		return result
	}
	return events.Result{
		RequestID: request.RequestID, PlayerID: request.PlayerID, Status: events.Rejected,
		Version: world.Player(request.PlayerID).Version(),
		Error: &events.Error{
			Code:    events.RequestConflict,
			Message: fmt.Sprintf("this requestId was used for a different command, of type %q; a new command needs a new id", first.Data.Command),
		},
	}
}
