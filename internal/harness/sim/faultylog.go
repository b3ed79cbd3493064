package sim

import (
	"context"
	"time"

	"github.com/satchel/satchel/internal/log/stream"
)

// faultyLog is the log as one actor reaches it.
type faultyLog struct{ *actor }

func (l faultyLog) Describe(ctx context.Context, topic string) (stream.Topic, error) {
	return ask(l.actor, "describes "+topic, func() (stream.Topic, error) { return l.sim.log.Describe(ctx, topic) })
}

func (l faultyLog) Bounds(ctx context.Context, topic string) ([]stream.Bounds, error) {
	return ask(l.actor, "reads the bounds of "+topic, func() ([]stream.Bounds, error) { return l.sim.log.Bounds(ctx, topic) })
}

// Append handles each batch apart, so that a crash can fall between two partitions.
func (l faultyLog) Append(_ context.Context, batches []stream.Batch) []stream.Appended {
	s, outcomes := l.sim, make([]stream.Appended, len(batches))
	for _, i := range s.rng.Perm(len(batches)) {
		batch := batches[i]
		if outcomes[i].Err = l.call("appends to " + batch.Topic); outcomes[i].Err != nil {
			continue
		}
		if !s.strikes(failedAppend) {
			outcomes[i] = s.append(batch)
			continue
		}
		outcomes[i].Err = errInjected
		if batch.Records = batch.Records[:s.rng.IntN(len(batch.Records)+1)]; s.oneIn(2) {
			s.note("failed append lands at once")
			s.append(batch)
		} else {
			s.landLater(func() {
				s.note("failed append lands late")
				s.append(batch)
			})
		}
	}
	return outcomes
}

// append is the only way into the log, so the model sees every record in the order that it landed.
func (s *simulation) append(batch stream.Batch) stream.Appended {
	outcome := s.log.Append(context.Background(), []stream.Batch{batch})[0]
	for _, record := range batch.Records {
		s.tracef("  %s/%d %s", batch.Topic, batch.Partition, record.Value)
		switch batch.Topic {
		case namespace.Commands():
			s.model.commanded(batch.Partition, record.Value)
		case namespace.Events():
			s.seen[s.model.published(batch.Partition, record.Value)]++
		case namespace.Results():
			s.receive(s.model.answered(record.Value))
		case namespace.DeadLetters():
			s.note("dead letter")
		}
	}
	for _, a := range s.actors {
		if a.listening && batch.Topic == namespace.Commands() {
			a.wakeAt = s.now
		}
	}
	return outcome
}

func (l faultyLog) NewReader(topic string) stream.Reader {
	return faultyReader{l.actor, l.sim.log.NewReader(topic)}
}

type faultyReader struct {
	*actor
	stream.Reader
}

func (r faultyReader) Read(ctx context.Context, from map[int]int64, wait time.Duration) ([]stream.Fetched, error) {
	fetched, err := ask(r.actor, "reads", func() ([]stream.Fetched, error) { return r.Reader.Read(ctx, from, 0) })
	if err != nil || len(fetched) > 0 || wait == 0 {
		return fetched, err
	}
	r.listening = true
	err = r.pause(wait)
	if r.listening = false; err != nil {
		return nil, err
	}
	return r.Reader.Read(ctx, from, 0)
}

// ask makes a call that only reads.
func ask[T any](a *actor, what string, read func() (T, error)) (value T, err error) {
	if err := a.call(what); err != nil {
		return value, err
	}
	return read()
}
