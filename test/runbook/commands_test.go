package runbook

import (
	"errors"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
)

func TestAMissingTopicIsApplied(t *testing.T) {
	s := newSite(t)
	s.deleteTopic(s.Namespace.Commands())
	s.start()
	s.awaitComplaint(s.processor, "the topic does not exist", "satchel topics apply")
	s.applyTopics()
	s.awaitComplaint(s.processor, "the topic was recreated", "satchel partition rewind")
	s.satchel(0, "partition", "rewind")
	s.requireWhole()
}

func TestCommandsDeletedUnreadAreRewoundPast(t *testing.T) {
	s := newSite(t)
	s.write(s.Namespace.Commands(), 0, stream.Record{Value: []byte(grantOf("after"))})
	s.trim(s.Namespace.Commands(), int64(len(s.records(s.Namespace.Commands()))))
	s.start()
	s.awaitComplaint(s.processor, "is outside the log", "satchel partition rewind")
	s.satchel(0, "partition", "rewind")
	s.requireWhole()
}

func TestARecordWithNoIDsIsListedAsADeadLetter(t *testing.T) {
	s := newSite(t)
	s.write(s.Namespace.Commands(), 0, stream.Record{Value: []byte(`{"type":"grant"}`)})
	s.start()
	s.requireWhole()
	require.Contains(t, s.satchel(0, "dead-letters", "list"), "playerId")
}

func TestACorruptBatchIsDeletedAndRewoundPast(t *testing.T) {
	if testenv.ApacheKafka() {
		t.Skip("Apache Kafka takes no corrupt batch from a producer")
	}
	s := newSite(t)
	end := int64(len(s.records(s.Namespace.Commands()))) + 1
	const lengthEnd, checksumEnd = 12, 21
	batch := kmsg.RecordBatch{Magic: 2, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, PartitionLeaderEpoch: -1, NumRecords: 1, Records: []byte{0x7f}}
	draft := batch.AppendTo(nil)
	batch.Length, batch.CRC = int32(len(draft)-lengthEnd), int32(crc32.Checksum(draft[checksumEnd:], crc32.MakeTable(crc32.Castagnoli)))
	request := kmsg.NewPtrProduceRequest()
	request.Topics = []kmsg.ProduceRequestTopic{{Topic: s.Namespace.Commands(), Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch.AppendTo(nil)}}}}
	response, err := request.RequestWith(t.Context(), s.admin(kgo.MaxVersions(kversion.V3_0_0())))
	require.NoError(t, err)
	require.Zero(t, response.Topics[0].Partitions[0].ErrorCode)

	s.start()
	s.awaitComplaint(s.processor, "reading partition 0", "is unreadable")
	s.trim(s.Namespace.Commands(), end)
	s.satchel(0, "partition", "rewind")
	s.requireWhole()
}

func TestARefusedResultHoldsItsPartitionUntilTopicsAreApplied(t *testing.T) {
	s := newSite(t)
	require.NoError(t, s.Kafka.ConfigureTopic(t.Context(), s.Namespace.Results(), map[string]string{"max.message.bytes": "100"}))
	probe := []stream.Batch{{Topic: s.Namespace.Results(), Records: []stream.Record{{Value: []byte("{}" + strings.Repeat(" ", 200))}}}}
	testenv.Eventually(t, "the limit to apply", func() bool { return errors.Is(s.Kafka.Append(t.Context(), probe)[0].Err, stream.ErrRefused) })
	s.write(s.Namespace.Commands(), 0, stream.Record{Value: []byte(grantOf("after"))})
	s.start()
	s.awaitComplaint(s.processor, "partition 0 cannot publish", "satchel topics apply")
	s.applyTopics()
	s.requireWhole()
}
