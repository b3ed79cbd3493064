package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/liveops/idlist"
)

type mailSendCommand struct {
	To         string `required:"" placeholder:"FILE" help:"Players' ids, one a line or as CSV. A dash is standard input."`
	Column     string `placeholder:"NAME" help:"The heading of the ids' column, or its number from 1, unless that is playerId or the only one."`
	MailFlags  `embed:""`
	Name       string `placeholder:"TEXT" help:"Sets this mailing apart from an earlier one of the same goods and message key."`
	DryRun     bool   `help:"Say who would be mailed, and send nothing."`
	StaffFlags `embed:""`
}

func (c mailSendCommand) Run(ctx context.Context, env *service.Env) error {
	mail, mailErr := c.mail()
	action, err := c.action("mail send")
	if err := cmp.Or(mailErr, err); err != nil {
		return err
	}
	list, err := c.readList()
	if err != nil {
		return err
	}
	db, mailing := env.State(), liveops.Mailing{Mail: mail, Name: c.Name}
	if err := liveops.RequireFormat(ctx, db, "satchel mail"); err != nil {
		return err
	}
	inUse, err := liveops.ReadInUse(ctx, db, new(catalog.Catalog))
	if err != nil {
		return err
	}
	if inUse.Catalog.Hash == "" {
		return fmt.Errorf("no processor has run in namespace %q of this database, so it has no players", env.Namespace)
	}
	recipients, err := mailing.Plan(ctx, db, inUse.Catalog, list.IDs)
	if err != nil {
		return err
	}
	if !c.DryRun && len(recipients.Due) > 0 {
		recipients, err = sendMailing(ctx, env, mailing, action, recipients)
	}
	c.report(list, recipients, mailing)
	if err != nil {
		return fmt.Errorf("%w\nRunning it again is safe: nobody is mailed twice", err)
	}
	if unknown := len(recipients.Unknown); unknown > 0 && !c.DryRun {
		return fmt.Errorf("%d of %d ids are no players, and were not mailed", unknown, len(list.IDs))
	}
	return nil
}

func (c mailSendCommand) readList() (list idlist.List, err error) {
	file := os.Stdin
	if c.To != "-" {
		if file, err = os.Open(c.To); err != nil {
			return list, err
		}
		defer file.Close()
	}
	if list, err = idlist.Read(file, c.Column); err != nil {
		return list, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return list, nil
}

func sendMailing(ctx context.Context, env *service.Env, mailing liveops.Mailing, action liveops.Action, plan liveops.Recipients) (liveops.Recipients, error) {
	satchel, err := connect(ctx, env)
	if err != nil {
		return plan, err
	}
	defer satchel.Close()
	var meter progressMeter
	defer meter.clear()
	var done int64
	return mailing.Send(ctx, satchel, action, plan, func() {
		done++
		meter.show("mailing", done, int64(len(plan.Due)))
	})
}

func (c mailSendCommand) report(list idlist.List, r liveops.Recipients, mailing liveops.Mailing) {
	for _, line := range list.Skipped {
		fmt.Fprintf(os.Stderr, "line %d: no id\n", line)
	}
	for _, id := range r.Unknown {
		fmt.Printf("line %d: unknown player %q\n", id.Line, id.PlayerID)
	}
	for _, id := range r.Closed {
		fmt.Printf("line %d: closed account %q\n", id.Line, id.PlayerID)
	}
	switch goods := describeMailed(mailing.Mail.Goods); {
	case c.DryRun:
		fmt.Printf("Dry run: %d would be mailed %s", len(r.Due), goods)
	case len(r.Due) > 0:
		fmt.Printf("%d mailed %s; %d unfinished", r.Mailed, goods, len(r.Due))
	default:
		fmt.Printf("%d mailed %s", r.Mailed, goods)
	}
	fmt.Printf("; %d mailed before, %d unknown, %d closed, %d listed again\n", r.MailedBefore, len(r.Unknown), len(r.Closed), list.Repeats)
	if r.MailedBefore > 0 {
		fmt.Println("To mail the same goods to the same players again, give this mailing a --name.")
	}
}
