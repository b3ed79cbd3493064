package rules

import (
	"errors"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.Batch]{
		about: "Applies commands in order, all or none.",
		event: "satchel.batch.applied",
		parse: func(o intake.Object) commands.Batch { return commands.Batch{Commands: o.Steps("commands")} },
		loads: func(f *forecast, c commands.Batch) {
			f.inBatch = true
			for _, payload := range c.Commands {
				f.add(payload)
			}
		},
		rule: (*draft).batch,
	})
}

func (d *draft) batch(c commands.Batch) error {
	for i, payload := range c.Commands {
		if err := d.step(payload); err != nil {
			if rejection, ok := errors.AsType[*events.Error](err); ok {
				rejection.Details.Index = new(i)
			}
			return err
		}
	}
	return nil
}
