package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/log/deadletter"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/events"
)

type deadLettersCommand struct {
	List deadLettersList `cmd:"" help:"List the records that could not be answered, newest first."`
}

type deadLettersList struct {
	Limit int  `default:"100" help:"The most to list."`
	JSON  bool `name:"json" help:"Print JSON lines, with each key and value in base64."`
}

func (c deadLettersList) Run(ctx context.Context, env *service.Env) error {
	if c.Limit < 1 {
		return errors.New("--limit must be at least 1")
	}
	letters, total, err := deadletter.Latest(ctx, env.Kafka, env.Namespace, c.Limit, stream.MaxValueBytes)
	if err != nil {
		return err
	}
	if len(letters) == c.Limit && total > int64(c.Limit) {
		fmt.Fprintf(os.Stderr, "showing the newest %d of %d; raise --limit for more\n", c.Limit, total)
	}
	if !c.JSON {
		return printDeadLetters(letters)
	}
	lines := json.NewEncoder(os.Stdout)
	for _, letter := range letters {
		if err := lines.Encode(letter); err != nil {
			return err
		}
	}
	return nil
}

func printDeadLetters(letters []events.DeadLetter) error {
	if len(letters) == 0 {
		fmt.Println("no dead letters")
		return nil
	}
	table := newTable()
	fmt.Fprintln(table, "TIME\tPARTITION\tOFFSET\tBYTES\tCAUSE\tKEY\tVALUE")
	for _, letter := range letters {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\t%s\t%s\n", letter.Time.UTC().Format(time.RFC3339), letter.Partition, letter.Offset,
			letter.Size, excerpt(letter.Cause, 200), excerpt(string(letter.Key), 40), excerpt(string(letter.Value), 60))
	}
	return table.Flush()
}
