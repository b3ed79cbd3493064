// Command oldclient is a game server of the old release. scripts/old-release builds it in that tree.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/service"
	"github.com/satchel/satchel/internal/state"
	"github.com/satchel/satchel/internal/stream"
	"github.com/satchel/satchel/internal/traffic"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/events"
)

func main() {
	var line struct {
		Common service.Flags `embed:""`
		Play   play          `cmd:"" help:"Send mixed traffic until standard input closes, and print each result."`
		Follow follow        `cmd:"" help:"Subscribe from the beginning."`
		Read   read          `cmd:"" help:"Fail unless every event and result is read whole."`
	}
	chosen := service.Parse(&line, "oldclient", "")
	service.Run("oldclient", line.Common, func(ctx context.Context, env *service.Env) error {
		c, err := env.NewClient()
		if err != nil {
			return err
		}
		defer c.Close()
		chosen.BindTo(ctx, (*context.Context)(nil))
		return chosen.Run(env, c)
	})
}

type play struct {
	Seed uint64 `arg:""`
}

func (p play) Run(ctx context.Context, c *client.Client) error {
	stop := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(stop)
	}()
	return traffic.Run(ctx, c, traffic.Options{Seed: p.Seed, Players: 30, Rate: 200, Stop: stop, OnAnswer: func(answer traffic.Answer) {
		line, _ := json.Marshal(answer.Result)
		fmt.Printf("%s\n", line)
	}})
}

type follow struct {
	Events int `arg:""`
}

func (f follow) Run(ctx context.Context, c *client.Client) error {
	enough := errors.New("enough")
	err := c.Subscribe(ctx, nil, func(events.Event, client.Checkpoint) error {
		if f.Events--; f.Events == 0 {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

type read struct{}

func (read) Run(ctx context.Context, env *service.Env) error {
	return errors.Join(
		each(ctx, env, env.Namespace.Events(), rewrite),
		each(ctx, env, env.Namespace.Results(), func(value []byte) error {
			return json.Unmarshal(value, new(events.Result), json.RejectUnknownMembers(true))
		}))
}

func rewrite(value []byte) error {
	event, err := state.Decode(value)
	if err != nil {
		return err
	}
	again, err := state.Encode(event)
	if err == nil && string(again) != string(value) {
		return fmt.Errorf("read as\n%s", again)
	}
	return err
}

func each(ctx context.Context, env *service.Env, topic string, check func([]byte) error) error {
	bounds, err := env.Kafka.Bounds(ctx, topic)
	if err != nil {
		return err
	}
	for partition, b := range bounds {
		for record, err := range stream.Scan(ctx, env.Kafka, topic, partition, b.Start, b.End) {
			if err == nil {
				err = check(record.Value)
			}
			if err != nil {
				return fmt.Errorf("%s has\n%s\n%w", topic, record.Value, err)
			}
		}
	}
	return nil
}
