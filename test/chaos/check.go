package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/recovery/verify"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/query"
)

var viewNames = []string{query.AuditView, query.ProvenanceView, query.TransfersView, query.EconomyView, query.SalesView}

// check runs once every answer is in.
func check(ctx context.Context, c *cluster, j *journal) error {
	ctx, cancel := context.WithTimeout(ctx, patience+time.Duration(j.commands())*time.Millisecond)
	defer cancel()
	// Their sweepers would go on making events between one check and the next.
	for _, p := range c.processors {
		p.Stop()
	}
	store := c.env.State()
	var ledgerErr error
	var auditing sync.WaitGroup
	auditing.Go(func() { ledgerErr = checkLedger(ctx, store, j) })
	report, err := verify.Run(ctx, verify.Config{Namespace: namespace, Log: c.env.Kafka, Store: store, Memory: 1 << 30})
	if err == nil {
		say("verify read %d events and found %d problems", report.Events, report.Problems)
		err = errors.Join(report.Err(), checkViews(ctx, c, report))
	}
	auditing.Wait()
	return errors.Join(ledgerErr, err)
}

func checkLedger(ctx context.Context, store store.Store, j *journal) error {
	a := newAudit(j)
	for partition := range partitions {
		for after := int64(0); ; {
			entries, err := store.Ledger(ctx, partition, after, 2000)
			if err != nil {
				return fmt.Errorf("reading the ledger: %w", err)
			}
			if len(entries) == 0 {
				break
			}
			for _, entry := range entries {
				event, err := state.Decode(entry.Event)
				if err == nil {
					err = a.entry(event.Result())
				}
				if err != nil {
					return fmt.Errorf("position %d of partition %d: %w", entry.Position, partition, err)
				}
				after = entry.Position
			}
		}
	}
	return a.verdict()
}

func checkViews(ctx context.Context, c *cluster, report *verify.Report) error {
	views := query.NewReader(c.env.Views())
	for _, view := range viewNames {
		if err := views.CatchUp(ctx, c.env.Kafka, namespace, view); err != nil {
			return err
		}
	}
	applied, err := c.applied(ctx)
	if err != nil {
		return err
	}
	for _, view := range viewNames {
		if applied[view] != report.Events {
			return fmt.Errorf("view %s has applied %d of %d events", view, applied[view], report.Events)
		}
	}
	page, err := views.Assets(ctx, query.AssetQuery{})
	if err != nil {
		return err
	}
	var viewed []verify.Supply
	for _, a := range page.Assets {
		viewed = append(viewed, verify.Supply{Asset: a.Asset, Minted: a.Minted.Int().String(), Burned: a.Burned.Int().String(), Held: string(a.Supply)})
	}
	// The view keeps no debts.
	if diff := cmp.Diff(report.Assets, viewed, cmpopts.IgnoreFields(verify.Supply{}, "Owed")); diff != "" {
		return fmt.Errorf("the supply differs (- verify, + the economy view):\n%s", diff)
	}
	say("the views have caught up, and agree on the supply of %d assets", len(viewed))
	return nil
}

// applied counts the events in each view.
func (c *cluster) applied(ctx context.Context) (map[string]int64, error) {
	all, err := c.env.Views().Copies(ctx, "")
	counts := map[string]int64{}
	for _, stored := range all {
		counts[stored.View] = stored.Applied()
	}
	return counts, err
}
