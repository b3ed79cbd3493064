package gateway

import (
	"errors"
	"time"

	"github.com/satchel/satchel/internal/app/gateway/access"
	"github.com/satchel/satchel/internal/app/gateway/desk"
)

// Flags are the gateway's own.
type Flags struct {
	Access   access.Flags `embed:""`
	Approval desk.Limits  `embed:"" prefix:"approval-"`

	QueryTimeout   time.Duration `default:"10s" help:"How long a read or an export may take."`
	CommandTimeout time.Duration `default:"20s" help:"How long a command waits for its result. The default outlasts a crashed processor's takeover."`
	MaxInFlight    int           `default:"1024" help:"Most reads at once, and most commands. More get status 503."`
}

// Defaults returns the flags that a gateway has when it is given none. It still needs a token.
func Defaults() Flags {
	return Flags{QueryTimeout: 10 * time.Second, CommandTimeout: 20 * time.Second, MaxInFlight: 1024}
}

func (f Flags) checkLimits() error {
	if f.QueryTimeout <= 0 || f.CommandTimeout <= 0 || f.MaxInFlight <= 0 {
		return errors.New("--query-timeout, --command-timeout and --max-in-flight must be above 0")
	}
	return f.Approval.Check()
}

// approvalLimits is nil for an owner, who has nobody to ask.
func (f Flags) approvalLimits() *desk.Limits {
	if f.Access.Owner != nil {
		return nil
	}
	return &f.Approval
}
