package service

import (
	"context"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/store/staffstore"
)

// StaffName is the MongoDB database, or the PostgreSQL schema, that holds sign-ins and approvals.
func (e *Env) StaffName() string { return string(e.Namespace) + "_staff" }

// Staff does no I/O.
func (e *Env) Staff() staffstore.Store {
	if e.Postgres != nil {
		return staffstore.OnPostgres(e.Postgres, e.StaffName())
	}
	return staffstore.OnMongo(e.Mongo.Database(e.StaffName()))
}

// PrepareStaff waits out an outage. It fails if a database that was there before and after refuses.
func (e *Env) PrepareStaff(ctx context.Context) error {
	for {
		reached := e.PingDatabase(ctx) == nil
		err := e.Staff().Prepare(ctx)
		if err == nil || ctx.Err() != nil {
			return nil
		}
		if reached && e.PingDatabase(ctx) == nil {
			return fmt.Errorf("preparing %s, which holds sign-ins (docs/security.md lists the privileges): %w", e.StaffName(), err)
		}
		e.Logger.Warn().Err(shorten(err)).Msg("waiting for the database")
		_ = clock.System{}.Sleep(ctx, time.Second) // the next round sees that ctx has ended
	}
}
