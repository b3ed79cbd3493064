package processor_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/topics"
)

func (r *rig) recreate(partitions int, names ...string) {
	r.t.Helper()
	require.NoError(r.t, r.Kafka.DeleteTopics(r.t.Context(), names...))
	testenv.Eventually(r.t, "the topics made again", func() bool {
		if _, err := topics.Apply(r.t.Context(), r.Kafka, r.Namespace, topics.Default().WithPartitions(partitions)); err != nil {
			return false
		}
		for _, name := range names {
			bounds, err := r.Kafka.Bounds(r.t.Context(), name)
			if err != nil || len(bounds) != partitions || bounds[0].End > 0 {
				return false
			}
		}
		return true
	})
}

// trim deletes partition 0's records before an offset, as retention would.
func (r *rig) trim(topic string, before int64) {
	r.t.Helper()
	admin, err := kgo.NewClient(kgo.SeedBrokers(r.KafkaConfig.Brokers...))
	require.NoError(r.t, err)
	defer admin.Close()
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: before}}}}
	response, err := request.RequestWith(r.t.Context(), admin)
	require.NoError(r.t, err)
	require.Zero(r.t, response.Topics[0].Partitions[0].ErrorCode)
}

func (r *rig) remedy(args ...string) string {
	r.t.Helper()
	output, complaint, exit := r.CLI(r.t, "", args...)
	require.Zero(r.t, exit, complaint)
	return output
}

// served leaves alice with 2 gold and no lane running.
func (r *rig) served() {
	r.t.Helper()
	r.send(grants(alice, 2)...)
	_, stop := r.run(r.config())
	r.await("g1")
	stop()
}

func TestARecreatedCommandTopicIsNoticedThoughItsOffsetsAreInRange(t *testing.T) {
	r := newRig(t)
	r.served()
	r.recreate(partitionCount, r.Namespace.Commands())
	r.send(grant(alice, "new", 10), grant(alice, "g0", 1), grant(alice, "newer", 10))
	lane, _ := r.run(r.config())

	r.awaitProblem(lane, "recreated", "satchel partition rewind")
	assert.Empty(t, r.results("newer"))
	assert.Contains(t, r.remedy("partition", "rewind"), "partition 0 goes on from offset 0")
	assert.EqualValues(t, 22, r.gold("newer"))
	assert.Contains(t, r.remedy("partition", "rewind"), "0 partitions")

	r.recreate(partitionCount, r.Namespace.Commands())
	r.awaitProblem(lane, "recreated", "satchel partition rewind")
	r.requireVerified()
}

func TestCommandsDeletedUnreadAreNoticed(t *testing.T) {
	r := newRig(t)
	r.served()
	r.send(grant(alice, "deleted", 100), grant(alice, "kept", 10))
	r.trim(r.Namespace.Commands(), 3)
	lane, _ := r.run(r.config())

	r.awaitProblem(lane, "offset 2 is outside the log", "satchel partition rewind")
	r.remedy("partition", "rewind")
	assert.EqualValues(t, 12, r.gold("kept"))
}

func TestAChangedPartitionCountIsRefused(t *testing.T) {
	r := newRig(t)
	r.served()
	r.recreate(3, r.Namespace.Commands(), r.Namespace.Events())
	lane, _ := r.run(r.config())
	r.awaitProblem(lane, "the partition count changed from 2 to 3")

	r.recreate(partitionCount, r.Namespace.Commands(), r.Namespace.Events())
	r.remedy("republish")
	r.remedy("partition", "rewind")
	r.send(grant(alice, "after", 1))
	assert.EqualValues(t, 3, r.gold("after"))
	r.requireVerified()
}

func TestLostEventsAreRepublishedFromTheLedger(t *testing.T) {
	r := newRig(t)
	r.served()
	original := r.events()
	r.trim(r.Namespace.Events(), 1)
	lane, _ := r.run(r.config())
	r.awaitProblem(lane, "lacks published events", "satchel republish")

	r.recreate(partitionCount, r.Namespace.Events())
	r.awaitProblem(lane, "now ends at 0")
	r.send(grant(alice, "after", 1))
	assert.Contains(t, r.remedy("republish"), "2 events")
	assert.EqualValues(t, 3, r.gold("after"))
	assert.Equal(t, original, r.events()[:2])
	r.requireVerified()
}

func TestALateRepeatDoesNotHideThatAnotherPartitionIsAhead(t *testing.T) {
	r := newRig(t)
	r.served()
	first := r.records(r.Namespace.Events())[:1]
	require.NoError(t, r.Kafka.Append(t.Context(), []stream.Batch{{Topic: r.Namespace.Events(), Records: first}})[0].Err)
	// Partition 0 as a backup taken after its first command would have it.
	r.change("partitions", `{"_id":0}`, `{"position":1,"offset":1}`, "UPDATE partitions SET position = 1, next_offset = 1 WHERE number = 0")
	r.change("published", `{"_id":0}`, `{"position":1,"offset":0}`, "UPDATE published SET position = 1, event_offset = 0 WHERE number = 0")
	r.send(grant(bob, "waits", 1))
	lane, _ := r.run(r.config(), 1)
	r.awaitProblem(lane, "the database is behind", "partition 0 has event 2", "`satchel replay`")
	assert.Empty(t, r.results("waits"))
}

func TestANewerFormatIsRefused(t *testing.T) {
	r := newRig(t)
	r.served()
	r.change("settings", `{}`, fmt.Sprintf(`{"format":%d}`, format.Latest+1), "UPDATE settings SET format = format + 1")
	lane, _ := r.run(r.config())
	r.awaitProblem(lane, "format is newer", "run a later release")
}
