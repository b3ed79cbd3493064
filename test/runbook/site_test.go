package runbook

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/topics"
	"github.com/satchel/satchel/pkg/events"
)

// site is a namespace of one partition, which an operator reaches only through the programs.
type site struct {
	*testenv.Env
	t         *testing.T
	processor *testenv.Process
	// original has the first events as they were published.
	original []stream.Record
}

// newSite leaves ann with 4 gold from 4 events, and no processor running.
func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{Env: testenv.New(t, 1), t: t}
	s.start()
	for i := range 4 {
		// Each event has a millisecond to itself, so that a backup can end between two.
		sent := time.Now()
		s.grant(fmt.Sprint("r", i))
		testenv.Eventually(t, "the clock to move", func() bool { return time.Since(sent) > time.Millisecond })
	}
	s.stop(s.processor)
	s.original = s.records(s.Namespace.Events())
	require.Len(t, s.original, 4)
	return s
}

func (s *site) start() { s.processor = s.Launch(s.t, "processor") }

func (s *site) stop(p *testenv.Process) {
	require.NoError(s.t, p.Signal(syscall.SIGTERM))
	require.NoError(s.t, p.Wait())
}

// satchel returns all that the command printed.
func (s *site) satchel(wantExit int, args ...string) string {
	s.t.Helper()
	stdout, stderr, exit := s.CLI(s.t, "", args...)
	require.Equal(s.t, wantExit, exit, stdout+stderr)
	return stdout + stderr
}

func grantOf(requestID string) string {
	return `{"requestId":"` + requestID + `","playerId":"ann","type":"grant","payload":{"currencies":{"gold":1}}}`
}

// grant gives ann 1 gold, and returns her balance.
func (s *site) grant(requestID string) int64 {
	s.t.Helper()
	stdout, stderr, exit := s.CLI(s.t, grantOf(requestID), "send", "--timeout", "2m")
	require.Zero(s.t, exit, stderr)
	var result events.Result
	require.NoError(s.t, json.Unmarshal([]byte(stdout), &result))
	return result.Changed.Currencies["gold"]
}

func (s *site) awaitComplaint(p *testenv.Process, phrases ...string) {
	s.t.Helper()
	testenv.Eventually(s.t, fmt.Sprintf("/readyz to say %q", phrases), func() bool {
		status, body := p.Get("/readyz")
		for _, phrase := range phrases {
			if !strings.Contains(body, phrase) {
				return false
			}
		}
		return status != http.StatusOK
	})
}

// requireWhole shows that nothing was lost or doubled, and that the game goes on.
func (s *site) requireWhole() {
	s.t.Helper()
	require.EqualValues(s.t, 4, s.grant("r3"), "a retry gets its first answer")
	require.EqualValues(s.t, 5, s.grant("after"))
	s.satchel(0, "verify")
}

func (s *site) records(topic string) (records []stream.Record) {
	s.t.Helper()
	bounds, err := s.Kafka.Bounds(s.t.Context(), topic)
	require.NoError(s.t, err)
	for record, err := range stream.Scan(s.t.Context(), s.Kafka, topic, 0, bounds[0].Start, bounds[0].End) {
		require.NoError(s.t, err)
		records = append(records, record)
	}
	return records
}

func (s *site) write(topic string, partition int, records ...stream.Record) {
	s.t.Helper()
	require.NoError(s.t, s.Kafka.Append(s.t.Context(), []stream.Batch{{Topic: topic, Partition: partition, Records: records}})[0].Err)
}

// applyTopics applies the built-in settings, for one partition.
func (s *site) applyTopics() {
	s.t.Helper()
	builtIn, err := os.ReadFile("../../topics.yaml")
	require.NoError(s.t, err)
	file := filepath.Join(s.t.TempDir(), "topics.yaml")
	require.NoError(s.t, os.WriteFile(file, partitionsKey.ReplaceAll(builtIn, []byte("${1}1")), 0o600))
	s.satchel(0, "topics", "apply", "--file", file)
}

func (s *site) deleteTopic(name string) {
	s.t.Helper()
	require.NoError(s.t, s.Kafka.DeleteTopics(s.t.Context(), name))
}

func (s *site) recreate(name string) {
	s.t.Helper()
	s.deleteTopic(name)
	testenv.Eventually(s.t, name+" to be made again", func() bool {
		if _, err := topics.Apply(s.t.Context(), s.Kafka, s.Namespace, topics.Default().WithPartitions(1)); err != nil {
			return false
		}
		bounds, err := s.Kafka.Bounds(s.t.Context(), name)
		return err == nil && len(bounds) == 1 && bounds[0].End == 0
	})
}

func (s *site) admin(options ...kgo.Opt) *kgo.Client {
	admin, err := kgo.NewClient(append(options, kgo.SeedBrokers(s.KafkaConfig.Brokers...))...)
	require.NoError(s.t, err)
	s.t.Cleanup(admin.Close)
	return admin
}

// trim deletes the records before an offset, as retention would.
func (s *site) trim(topic string, before int64) {
	s.t.Helper()
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: before}}}}
	response, err := request.RequestWith(s.t.Context(), s.admin())
	require.NoError(s.t, err)
	require.Zero(s.t, response.Topics[0].Partitions[0].ErrorCode)
}

func (s *site) addPartition(topic string) {
	s.t.Helper()
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: 2}}
	response, err := request.RequestWith(s.t.Context(), s.admin())
	require.NoError(s.t, err)
	require.Zero(s.t, response.Topics[0].ErrorCode)
	testenv.Eventually(s.t, "the new partition", func() bool {
		bounds, err := s.Kafka.Bounds(s.t.Context(), topic)
		return err == nil && len(bounds) == 2
	})
}

// restoreBackup leaves the database as it was after some of the first events.
func (s *site) restoreBackup(position int) {
	s.t.Helper()
	var last events.Event
	require.NoError(s.t, json.Unmarshal(s.original[position-1].Value, &last))
	require.NoError(s.t, s.Drop(s.t.Context(), s.StateName()))
	s.satchel(0, "replay", "--all", "--into", s.StateName(), "--until", last.Time.Format(time.RFC3339Nano))
}
