// Package sweeper sends the commands that close mail, trades and orders past their deadline.
// Expiry is a command like any other, so it happens once however many sweepers ask.
package sweeper

import (
	"context"
	"fmt"
	"math/bits"
	"time"

	"github.com/rs/zerolog"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
)

const (
	sweepEvery = time.Second
	pageSize   = 1000
	// mostPerPartition keeps a mass expiry from filling memory and the command log. The rest wait
	// until these have closed, and a stopped partition holds up no other.
	mostPerPartition = 2000
)

// Sweeper looks after the escrows of the players whose homes are Partitions.
type Sweeper struct {
	Namespace  stream.Namespace
	Log        stream.Log
	Store      store.Store
	Clock      clock.Clock
	Partitions []int

	// sent holds the request ids of the last sweep, which need not be sent again.
	sent map[string]bool
}

// Run sweeps until ctx ends.
func (s *Sweeper) Run(ctx context.Context, logger zerolog.Logger) {
	for failing := false; s.Clock.Sleep(ctx, sweepEvery) == nil; {
		err := s.Sweep(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			logger.Warn().Err(err).Msg("expiry is delayed")
		}
		failing = err != nil
	}
}

// Sweep sends one command for each overdue escrow.
func (s *Sweeper) Sweep(ctx context.Context) error {
	round := sweep{Sweeper: s, now: s.Clock.Now(), due: map[string]bool{}}
	for _, kind := range []state.Kind{state.KindOrder, state.KindTrade, state.KindMail} {
		if err := round.gather(ctx, kind); err != nil {
			return err
		}
	}
	if _, err := round.parcel.Send(ctx, s.Log, s.Clock); err != nil {
		return err
	}
	s.sent = round.due
	return nil
}

type sweep struct {
	*Sweeper
	now            time.Time
	partitionCount int
	due            map[string]bool
	// room holds the partitions that may have more of the kind being gathered.
	room   map[int]int
	parcel outbox.Parcel
}

func (s *sweep) gather(ctx context.Context, kind state.Kind) error {
	s.room = map[int]int{}
	for _, partition := range s.Partitions {
		s.room[partition] = mostPerPartition
	}
	for after := (store.Deadline{}); len(s.room) > 0; {
		page, err := s.Store.Overdue(ctx, kind, s.now, after, pageSize)
		if err != nil {
			return err
		}
		for _, escrow := range page {
			if err := s.add(ctx, kind, escrow); err != nil {
				return err
			}
		}
		if len(page) < pageSize {
			break
		}
		after = page[len(page)-1]
	}
	return nil
}

func (s *sweep) add(ctx context.Context, kind state.Kind, escrow store.Deadline) error {
	if s.partitionCount == 0 {
		topic, err := s.Log.Describe(ctx, s.Namespace.Commands())
		if err != nil {
			return err
		}
		s.partitionCount = min(topic.Partitions, stream.MaxPartitions)
	}
	home := stream.PartitionOf(escrow.PlayerID, s.partitionCount)
	if s.room[home] == 0 {
		return nil
	}
	if s.room[home]--; s.room[home] == 0 {
		delete(s.room, home)
	}
	id := fmt.Sprintf("%sexpire:%s:%s:%d", intake.SweeperPrefix, kind, escrow.ID, bucket(s.now.Sub(escrow.ExpiresAt)))
	if s.due[id] = true; s.sent[id] {
		return nil
	}
	value, err := commands.Command{RequestID: id, PlayerID: escrow.PlayerID, Payload: intake.Expire{Kind: string(kind), ID: escrow.ID}}.MarshalJSON()
	if err != nil {
		return err
	}
	s.parcel.Add(s.Namespace.Commands(), home, stream.Record{Time: s.now, Key: []byte(escrow.PlayerID), Value: value})
	return nil
}

// bucket gives a later try a new request id, since one that came early by the processor's clock is
// rejected for ever. Buckets double from 2 s to about 10 minutes, so a backlog earns few tries.
func bucket(overdue time.Duration) int {
	return bits.Len64(uint64(overdue/(2*time.Second))) + int(overdue/(10*time.Minute))
}
