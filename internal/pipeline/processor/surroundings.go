package processor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/internal/store"
)

// A busy lane looks around more often, since it could do more harm.
const (
	busyWatchEvery = time.Second
	idleWatchEvery = 3 * time.Second
)

// surroundings is what a lane found when it last looked at the topics and the database.
type surroundings struct {
	store.Settings
	topics    topicPair
	stored    []store.Partition
	watchedAt time.Time
	// formatInDoubt is set until the format has been read again.
	formatInDoubt bool
}

type topicPair struct{ commands, events stream.Topic }

func describeTopics(ctx context.Context, log stream.Log, namespace stream.Namespace) (topicPair, error) {
	commands, err := describe(ctx, log, namespace.Commands())
	if err != nil {
		return topicPair{}, err
	}
	events, err := describe(ctx, log, namespace.Events())
	return topicPair{commands, events}, err
}

func describe(ctx context.Context, log stream.Log, name string) (stream.Topic, error) {
	topic, err := log.Describe(ctx, name)
	if errors.Is(err, stream.ErrNoTopic) {
		err = fmt.Errorf("%s: %w; run `satchel topics apply`", name, stream.ErrNoTopic)
	}
	return topic, err
}

// prepare makes a new database ready, and checks that the topics have its partition count.
func (l *Lane) prepare(ctx context.Context) error {
	topics, err := describeTopics(ctx, l.Log, l.Namespace)
	if err != nil {
		return err
	}
	count := topics.commands.Partitions
	if count != topics.events.Partitions || count > stream.MaxPartitions {
		return fmt.Errorf("the partition count changed: %s has %d and %s has %d, but they must be equal and at most %d; %s",
			l.Namespace.Commands(), count, l.Namespace.Events(), topics.events.Partitions, stream.MaxPartitions, RecountRemedy)
	}
	starting, err := outbox.StartingFormat(ctx, l.Log, l.Namespace)
	if err != nil {
		return err
	}
	settings, err := l.Store.Prepare(ctx, store.Settings{Format: starting, Partitions: count, Secret: l.Secret})
	if err != nil {
		return fmt.Errorf("opening the database: %w", err)
	}
	if count != settings.Partitions {
		return fmt.Errorf("the partition count changed from %d to %d, which would move players away from their state; %s",
			settings.Partitions, count, RecountRemedy)
	}
	if l.partitions[len(l.partitions)-1].number >= count {
		return errors.New("the group assigned a partition that the topic no longer has")
	}
	if known := l.world.topics; topics != known && slices.ContainsFunc(l.partitions, (*partition).owned) {
		return errTopicChanged
	}
	l.adopt(settings.Format)
	l.world.Settings, l.world.topics = settings, topics
	return nil
}

// IfPaired starts a remedy that would damage a sound database which has met another cluster's topics.
const IfPaired = "check that --brokers and the database belong together, and only then "

// RecountRemedy is for a topic whose count of partitions has changed.
const RecountRemedy = IfPaired + "delete what changed (the event topic only if `satchel republish --check` passes), " +
	"make it again with the first count (`satchel topics apply`), " +
	"then run `satchel partition rewind` for commands or `satchel republish` for events"

var errTopicChanged = errors.New("a topic was recreated or resized")

// inspect refuses to serve unless the database, the command log and the event log all agree.
func (l *Lane) inspect(ctx context.Context) error {
	stored, err := l.storedPartitions(ctx)
	if err != nil {
		return err
	}
	bounds, err := stream.MatchingBounds(ctx, l.Log, l.Namespace.Commands(), len(stored))
	if err != nil {
		return err
	}
	// Recording first spares a repeat of results, since the survey forgets what is unrecorded.
	if l.failures == 0 {
		if err := l.outbox.Record(ctx); err != nil {
			return err
		}
	}
	if err := l.outbox.Survey(ctx); err != nil {
		return err
	}
	for _, p := range stored {
		if why := Astray(p.Progress, l.world.topics.commands.ID, bounds[p.Number]); why != "" {
			return fmt.Errorf("partition %d of %s: %s, so commands may have been lost; "+IfPaired+
				"run `satchel partition rewind` to go on from its start, and have senders retry", p.Number, l.Namespace.Commands(), why)
		}
	}
	l.world.stored, l.world.watchedAt, l.savedCatalog = stored, l.Clock.Now(), ""
	return nil
}

// Astray says why a stored offset means nothing in the command log, or returns "".
func Astray(progress store.Progress, logID string, bounds stream.Bounds) string {
	switch {
	case progress.Log != "" && progress.Log != logID:
		return "the topic was recreated"
	case progress.Offset < bounds.Start || progress.Offset > bounds.End:
		return fmt.Sprintf("offset %d is outside the log, which runs from %d to %d", progress.Offset, bounds.Start, bounds.End)
	}
	return ""
}

// watch notices what no read or commit would: a topic swapped for one whose offsets are in range,
// a database put back, a partition taken while it was idle, or a format half raised.
func (l *Lane) watch(ctx context.Context) error {
	every := idleWatchEvery
	if slices.ContainsFunc(l.partitions, func(p *partition) bool { return len(p.queue) > 0 }) {
		every = busyWatchEvery
	}
	if l.world.stored == nil || l.Clock.Now().Sub(l.world.watchedAt) < every {
		return nil
	}
	topics, err := describeTopics(ctx, l.Log, l.Namespace)
	if err != nil {
		return err
	}
	if topics != l.world.topics {
		return errTopicChanged
	}
	stored, err := l.storedPartitions(ctx)
	if err != nil {
		return err
	}
	for number, earlier := range l.world.stored {
		if number < len(stored) && stored[number].Position < earlier.Position {
			l.world.stored = nil
			return fmt.Errorf("partition %d went back from position %d to %d", number, earlier.Position, stored[number].Position)
		}
	}
	for _, p := range l.partitions {
		if p.owned() && stored[p.number].Token != p.token {
			l.lose(p, stored[p.number])
		}
	}
	// An upgrade that was interrupted has fenced nobody, and the next takeover finishes it.
	if l.world.Format < format.Latest {
		l.world.formatInDoubt = true
	}
	l.world.stored, l.world.watchedAt = stored, l.Clock.Now()
	return nil
}

func (l *Lane) storedPartitions(ctx context.Context) ([]store.Partition, error) {
	stored, err := l.Store.Partitions(ctx)
	if err == nil && len(stored) != l.world.Partitions {
		err = fmt.Errorf("the database has %d of its %d partitions: it was dropped or is being restored", len(stored), l.world.Partitions)
	}
	return stored, err
}
