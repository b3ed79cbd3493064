package copies

import (
	"context"
	"time"
)

// A runner reports every ReportEvery, and counts as stopped after Silence, by the database's clock.
const (
	ReportEvery = 2 * time.Second
	Silence     = 8 * time.Second
)

// Runner is a process that keeps views. Positions cannot show that one is there while no event comes.
type Runner struct {
	ID    string   `bson:"_id"`
	Views []string `bson:"views"`
	// Failing is set while it is not ready.
	Failing bool `bson:"failing"`
}

// Roll is who is running. Nothing is decided by it: it is for people.
type Roll interface {
	Report(ctx context.Context, runner Runner) error
	// Leave removes a runner, and any that has fallen silent.
	Leave(ctx context.Context, id string) error
	// Runners leaves out those that have fallen silent.
	Runners(ctx context.Context) ([]Runner, error)
}
