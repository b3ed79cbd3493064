package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/recovery/verify"
)

type verifyCommand struct {
	JSON bool `help:"Print the report as JSON."`
	recoveryFlags
}

func (c verifyCommand) Run(ctx context.Context, env *service.Env) error {
	if err := c.check(); err != nil {
		return err
	}
	meter := &progressMeter{}
	report, err := verify.Run(ctx, verify.Config{
		Namespace: env.Namespace, Log: env.Kafka, Store: env.State(), Workers: c.Workers, Memory: c.MemoryMB << 20,
		Progress: func(done, total int64) { meter.show("verifying", done, total) },
	})
	meter.clear()
	if err != nil {
		return err
	}
	if !c.JSON {
		printReport(report)
	} else if err := json.NewEncoder(os.Stdout).Encode(report); err != nil {
		return err
	}
	if !report.OK {
		return fmt.Errorf("found %d problems", report.Problems)
	}
	return nil
}

func printReport(report *verify.Report) {
	for _, finding := range report.Findings {
		fmt.Println(excerpt(finding.String(), 1000))
	}
	if more := report.Problems - int64(len(report.Findings)); more > 0 {
		fmt.Printf("and %d more\n", more)
	}
	fmt.Printf("checked: events %d, documents %d, players %d, assets %d\n", report.Events, report.Documents, report.Players, len(report.Assets))
	printForeign(report.Foreign)
	if len(report.Replaying) > 0 {
		fmt.Printf("a replay of partitions %v has not finished\n", report.Replaying)
	}
	if report.OK {
		fmt.Println("ok: state, ledger and events agree, and everything is conserved")
	}
}
