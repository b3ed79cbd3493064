package processor_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/pkg/events"
)

func TestBadInputIsAnsweredOrKeptAndTheNextCommandApplies(t *testing.T) {
	r := newRig(t)
	unreadable := []stream.Record{
		{Value: []byte("\xff\xfegarbage")},
		{Key: []byte(alice)},
		{Value: []byte(`{"playerId":"p","type":"grant"}`)},
		command(alice, "deep", `"payload":`+strings.Repeat("[", 40)+strings.Repeat("]", 40)),
		command(alice, "huge", `"reason":"`+strings.Repeat("x", 300<<10)+`"`),
	}
	r.sendTo(0, append(unreadable,
		command(alice, "negative", `"type":"grant","payload":{"currencies":{"gold":-1}}`),
		command(alice, "swords", `"type":"grant","payload":{"items":[{"templateId":"3001","quantity":5000}]}`),
		grant(alice, "valid", 5))...)
	r.run(r.config())

	assert.EqualValues(t, 5, r.gold("valid"))
	assert.Equal(t, events.InvalidCommand, r.await("negative").Error.Code)
	assert.Contains(t, r.await("negative").Error.Message, "gold")
	assert.Equal(t, events.LimitReached, r.await("swords").Error.Code)
	kept := map[int64]events.DeadLetter{}
	for _, letter := range r.deadLetters() {
		kept[letter.Offset] = letter
	}
	require.Len(t, kept, len(unreadable))
	for offset, cause := range []string{"JSON", "empty", "requestId", "32", "256 KiB"} {
		letter := kept[int64(offset)]
		assert.Contains(t, letter.Cause, cause)
		assert.Equal(t, string(unreadable[offset].Value), string(letter.Value))
		assert.Equal(t, r.Namespace.Commands(), letter.Topic)
	}
	assert.Len(t, r.events(), 3)
	assert.Equal(t, []int{5, 2, 1}, []int{r.counted("dead_letters"), r.counted("rejections"), r.counted("commands_applied")})
}

func TestARequestIDTakesEffectOnce(t *testing.T) {
	r := newRig(t)
	const id = "7d1c8f0e-52b1-4c0a-9f57-0b6f1f5e9a11"
	overdraft := command(alice, "overdraft", `"type":"consume","payload":{"currencies":{"gold":50}}`)
	r.send(overdraft, grant(alice, id, 100), grant(alice, id, 100), grant(alice, id, 999))
	_, stop := r.run(r.config())

	inOneBatch := r.awaitResults(id, 3)
	assert.False(t, inOneBatch[0].Duplicate)
	inOneBatch[0].Duplicate = true
	assert.Equal(t, inOneBatch[0], inOneBatch[1])
	assert.Equal(t, events.RequestConflict, inOneBatch[2].Error.Code)
	assert.EqualValues(t, 1, inOneBatch[2].Version)

	stop()
	r.send(grant(alice, "more", 1), grant(alice, strings.ToUpper(id), 100), overdraft, grant(bob, id, 7))
	r.run(r.config())
	retried := r.await(strings.ToUpper(id))
	assert.True(t, retried.Duplicate)
	assert.EqualValues(t, 100, retried.Changed.Currencies["gold"], "a retry shows the balance of its first answer")
	assert.Equal(t, events.InsufficientFunds, r.awaitResults("overdraft", 2)[1].Error.Code, "a rejection is final, though the gold is there now")
	assert.Len(t, r.awaitResults(id, 4), 4, "a clean stop repeats nothing")
	assert.Len(t, r.events(), 4, "another player may use the same id")
	assert.Equal(t, 3, r.counted("duplicate_requests"))
}

func TestARecordOnTheWrongPartitionIsForwardedWithItsTimeAndTrace(t *testing.T) {
	r := newRig(t)
	const trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	stray := grant(alice, "stray", 5)
	stray.Key, stray.Time = nil, time.Now().Add(-time.Hour).Truncate(time.Millisecond)
	stray.Headers = []stream.Header{{Key: outbox.TraceHeader, Value: []byte(trace)}}
	r.sendTo(1, stray)
	r.run(r.config())

	assert.EqualValues(t, 5, r.gold("stray"))
	assert.Equal(t, 0, r.events()[0].Data.Partition)
	assert.Equal(t, 1, r.counted("forwards"))
	forwarded := r.records(r.Namespace.Commands())[0]
	assert.Equal(t, alice, string(forwarded.Key))
	assert.True(t, stray.Time.Equal(forwarded.Time))
	for _, topic := range []string{r.Namespace.Events(), r.Namespace.Results()} {
		assert.Equal(t, trace, outbox.HeaderValue(r.records(topic)[0].Headers, outbox.TraceHeader), topic)
	}
}

func TestReplyTo(t *testing.T) {
	r := newRig(t)
	own := r.Namespace.Results() + ".eu"
	require.NoError(t, r.Kafka.CreateTopic(t.Context(), own, kafkalog.TopicSettings{Partitions: 3, Replicas: 1}))
	r.records(own)
	ask := func(request, topic string) stream.Record {
		return command(alice, request, `"type":"grant","payload":{"currencies":{"gold":1}},"replyTo":"`+topic+`"`)
	}
	r.send(ask("own", own), ask("missing", r.Namespace.Results()+".nowhere"), ask("foreign", r.Namespace.Events()))
	r.run(r.config())

	assert.Equal(t, events.Applied, r.await("missing").Status)
	assert.Equal(t, "replyTo", r.await("foreign").Error.Details.Field)
	testenv.Eventually(t, "the result on the sender's topic", func() bool { return len(r.records(own)) == 1 })
	assert.Empty(t, r.results("own"))
	assert.Len(t, r.events(), 3)
}

func TestACacheTooSmallForAnyPlayerLosesNothing(t *testing.T) {
	r := newRig(t)
	config := r.config()
	config.CacheBytes, config.MaxBatch = 1, 3
	r.send(grants(alice, 10)...)
	r.send(append(grants(bob, 10), grant(bob, "last", 1))...)
	r.run(config)
	assert.EqualValues(t, 11, r.gold("last"))
	assert.Zero(t, r.counted("cache_hits"))
	assert.Positive(t, r.counted("cache_misses"))
	r.requireVerified()
}
