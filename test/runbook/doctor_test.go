package runbook

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/app/doctor"
	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
)

// ward is a replicated deployment of two partitions, in which faults are planted one at a time.
type ward struct {
	*site
	rig     *rig.Rig
	brokers *kfake.Cluster
	doctor  doctor.Doctor
	// tune sets or resets a bad setting of the database, and loseReplica ends a server other than the primary.
	tune        func(bad bool)
	loseReplica func()
	// set changes a setting of PostgreSQL.
	set func(setting string)
}

func newWard(t *testing.T) *ward {
	t.Parallel()
	brokers, err := kfake.NewCluster(kfake.NumBrokers(3))
	require.NoError(t, err)
	t.Cleanup(brokers.Close)
	w := &ward{brokers: brokers}
	start := w.startMongo
	if testenv.OnPostgres() {
		start = w.startPostgres
	}
	w.site = &site{Env: testenv.NewOn(t, strings.Join(brokers.ListenAddrs(), ","), start(t), 2), t: t}
	w.rig = rig.On(t, w.Env)
	w.doctor = doctor.Doctor{Env: w.Env.Env, Role: "processor", MaxLag: 2, Patience: time.Second, Now: time.Now}
	return w
}

func (w *ward) startMongo(t *testing.T) string {
	set, err := servers.StartMongo(t.Context(), servers.MongoConfig{Dir: t.TempDir(), Members: 3})
	require.NoError(t, err)
	t.Cleanup(set.Kill)
	primary, err := set.Primary(t.Context())
	require.NoError(t, err)
	w.tune = func(bad bool) {
		seconds := map[bool]int{true: 60, false: 8}[bad]
		require.NoError(t, primary.Run(t.Context(), bson.D{{Key: "setParameter", Value: 1}, {Key: "transactionLifetimeLimitSeconds", Value: seconds}}).Err())
	}
	w.loseReplica = set.Members[slices.IndexFunc(set.Members, func(m *servers.MongoMember) bool { return m != primary })].Kill
	return set.URI
}

func (w *ward) startPostgres(t *testing.T) string {
	primary, err := servers.StartPostgres(t.Context(), servers.PostgresConfig{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(primary.Halt)
	standby, err := primary.StartStandby(t.Context())
	require.NoError(t, err)
	t.Cleanup(standby.Halt)
	set := func(setting string) {
		require.NoError(t, primary.Exec(t.Context(), "ALTER SYSTEM SET "+setting))
		require.NoError(t, primary.Exec(t.Context(), "SELECT pg_reload_conf()"))
	}
	set("synchronous_standby_names = '*'")
	w.set = set
	w.tune = func(bad bool) { set(fmt.Sprint("full_page_writes = ", !bad)) }
	w.loseReplica = standby.Halt
	return primary.URI
}

// expect waits until the findings are exactly these, each given as the start of "status check: problem".
func (w *ward) expect(want ...string) {
	w.t.Helper()
	var found []string
	defer func() {
		if w.t.Failed() {
			w.t.Logf("the doctor found %q", found)
		}
	}()
	testenv.Eventually(w.t, fmt.Sprintf("the doctor to find %q", want), func() bool {
		found = nil
		for _, f := range w.doctor.Examine(w.t.Context()) {
			if f.Status != doctor.Passed {
				require.NotEmpty(w.t, f.Remedy, f.Problem)
			}
			// A fault may also keep other checks from running.
			if f.Status != doctor.Passed && (f.Status != doctor.Unchecked || want == nil) {
				found = append(found, strings.ReplaceAll(fmt.Sprintf("%s %s: %s", f.Status, f.Check, f.Problem), string(w.Namespace), "NS"))
			}
		}
		return slices.EqualFunc(found, want, strings.HasPrefix)
	})
}

func (w *ward) setPartition(field, value, sql string) {
	w.rig.Change(w.t, rig.Update("partitions", `{"_id":0}`, fmt.Sprintf(`{"$set":{%q:%s}}`, field, value)), "UPDATE partitions SET "+field+" = "+sql+" WHERE number = 0")
}

func (w *ward) setFormat(format int) {
	w.rig.Change(w.t, rig.Update("settings", `{}`, fmt.Sprintf(`{"$set":{"format":%d}}`, format)), fmt.Sprint("UPDATE settings SET format = ", format))
}

func TestTheDoctorFindsEachPlantedFaultAndNoneOnAHealthySystem(t *testing.T) {
	w := newWard(t)
	const idle, noProjector = "danger processors: no processor is running", "warning views: no projector is ready"
	for range 2 { // the second shows that the first made nothing
		w.expect("warning format: the database has no NS_state", idle, noProjector)
	}
	w.start()
	projector := w.Start(t, "projector")
	w.grant("first")
	w.expect()
	var report doctor.Report
	require.NoError(t, json.Unmarshal([]byte(w.satchel(0, "doctor", "--json")), &report))
	require.Equal(t, len(report), report.Count(doctor.Passed))
	require.Contains(t, report, doctor.Finding{Check: "catalogs", Status: doctor.Passed})

	w.plantTopicSettings()
	w.plantTopicHealth()
	w.tune(true)
	w.expect(map[bool]string{false: "warning database settings: a frozen processor", true: "danger database settings: PostgreSQL has full_page_writes=off"}[testenv.OnPostgres()])
	w.tune(false)

	w.doctor.Now = func() time.Time { return time.Now().Add(30 * time.Second) }
	w.expect("warning clocks: the database's clock")
	w.doctor.Now = func() time.Time { return time.Now().Add(-time.Hour) }
	w.expect("danger clocks: the database's clock", "danger clocks: a processor has dated an event")
	w.doctor.Now = time.Now

	w.plantAnotherCatalog()
	w.plantLostArchive()
	w.plantStandstills()

	w.doctor.MaxLag = 0
	w.expect() // every view has caught up
	w.doctor.MaxLag = 2
	early := w.rig.Backup(t)
	w.stop(projector)
	for i := range 3 {
		w.grant(fmt.Sprint("unseen", i))
	}
	report = w.doctor.Examine(t.Context())
	require.Contains(t, fmt.Sprint(report), "up to 3 events wait for the view audit")
	w.doctor.MaxLag = 3
	w.stop(w.processor)
	w.expect(idle, noProjector)
	require.Regexp(t, "danger +processors\n +no processor is running\n +remedy: start one", w.satchel(1, "doctor"))

	w.plantGroupFaults()

	waiting := stream.Record{Key: []byte("ann"), Value: []byte(grantOf("waiting"))}
	w.write(w.Namespace.Commands(), 0, slices.Repeat([]stream.Record{waiting}, 4)...)
	w.expect(idle, "warning commands: up to 4 commands wait in partitions [0]", noProjector)
	w.doctor.MaxLag = 100

	whole := w.rig.Backup(t)
	w.setPartition("stuck", `"too large"`, "'too large'")
	w.expect(idle, "danger commands: partition 0 is stopped: too large", noProjector)
	w.setPartition("replaying", "true", "true")
	w.expect(idle, "warning commands: partition 0 is being replayed", noProjector)
	w.rig.Restore(t, early)
	w.expect(idle, "danger events: the database is behind the event topic", noProjector)
	w.rig.Restore(t, whole)
	w.rig.Change(t, rig.Update("partitions", `{"_id":0}`, `{"$set":{"position":"damaged"}}`), "ALTER TABLE partitions RENAME position TO damaged; TABLE partitions")
	require.Contains(t, fmt.Sprint(w.doctor.Examine(t.Context())), "commands danger a request failed")
	w.rig.Change(t, rig.Update("partitions", `{"_id":0}`, `{"$set":{"position":0}}`), "ALTER TABLE partitions RENAME damaged TO position; TABLE partitions")
	w.rig.Restore(t, whole)
	w.setFormat(1)
	w.expect("warning format: the namespace is at format 1", idle, noProjector)
	w.setFormat(99)
	w.expect("danger format: ", idle, noProjector)
	w.setFormat(2)

	w.deleteTopic(w.Namespace.Commands())
	w.expect("danger topics: NS.commands does not exist", idle, noProjector)
	w.applyTopics()
	w.expect(idle, fmt.Sprintf("danger commands: partition %d may have lost commands", stream.PartitionOf("ann", 2)), noProjector)
	w.deleteTopic(w.Namespace.Events())
	w.applyTopics()
	require.Contains(t, fmt.Sprint(w.doctor.Examine(t.Context())), "events danger the event topic lacks published events")

	require.NoError(t, w.Drop(t.Context(), w.StateName(), w.ViewsName()))
	w.loseReplica()
	w.expect(map[bool]string{false: "warning database replication: the member", true: "danger database replication: commits wait for a standby"}[testenv.OnPostgres()],
		"warning format", idle, noProjector)
}

func (w *ward) plantTopicSettings() {
	commands, events := w.Namespace.Commands(), w.Namespace.Events()
	for _, fault := range []struct{ topic, setting, value, finding string }{
		{events, "retention.ms", "604800000", "danger topic settings: NS.events can lose records: its retention.ms"},
		{events, "cleanup.policy", "compact", "danger topic settings: NS.events can lose records: its cleanup.policy"},
		{commands, "unclean.leader.election.enable", "true", "danger topic settings: NS.commands can lose records: its unclean"},
		{events, "min.insync.replicas", "1", "danger topic settings: NS.events can acknowledge a record that one broker has"},
		{w.Namespace.Results(), "max.message.bytes", "100000", "danger topic settings: NS.results can refuse"},
		{commands, "retention.ms", "3600000", "warning topic settings: an outage of a day"},
		{commands, "message.timestamp.type", "LogAppendTime", "warning topic settings: cooldowns"},
		{events, "min.insync.replicas", "3", "warning topic settings: NS.events refuses records with under 3 copies"},
	} {
		require.NoError(w.t, w.Kafka.ConfigureTopic(w.t.Context(), fault.topic, map[string]string{fault.setting: fault.value}))
		w.expect(fault.finding)
		w.applyTopics() // the remedy
	}
	require.NoError(w.t, w.Kafka.ConfigureTopic(w.t.Context(), commands, map[string]string{"retention.bytes": "100000000"}))
	w.expect("warning topic settings: a backlog would lose commands")
	require.NoError(w.t, w.Kafka.ConfigureTopic(w.t.Context(), commands, map[string]string{"retention.bytes": "-1"}))
}

// plantTopicHealth has the brokers tell the doctor, and nobody else, of faults in the event topic.
func (w *ward) plantTopicHealth() {
	var told atomic.Pointer[kmsg.MetadataResponseTopic]
	events := w.Namespace.Events()
	w.brokers.ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
		w.brokers.KeepControl()
		asked, topic := request.(*kmsg.MetadataRequest), told.Load()
		if topic == nil || !asked.IncludeTopicAuthorizedOperations || *asked.Topics[0].Topic != events {
			return nil, nil, false
		}
		response := asked.ResponseKind().(*kmsg.MetadataResponse)
		response.Topics = append(response.Topics, *topic)
		return response, nil, true
	})
	tell := func(id byte, inSync ...int32) {
		told.Store(&kmsg.MetadataResponseTopic{
			Topic: &events, TopicID: [16]byte{id}, AuthorizedOperations: -1,
			Partitions: []kmsg.MetadataResponseTopicPartition{{Replicas: []int32{0, 1, 2}, ISR: inSync}},
		})
	}
	tell(0, 0, 1, 2)
	w.expect("warning topics: NS.events has no id")
	tell(1, 0, 1)
	const short = "warning topics: a partition of NS.events has 2 of 3"
	w.expect(short)
	require.NoError(w.t, w.Kafka.ConfigureTopic(w.t.Context(), events, map[string]string{"min.insync.replicas": "3"}))
	w.expect(short, "danger topic settings: NS.events refuses records")
	told.Store(nil)
	w.applyTopics()
	told.Store(&kmsg.MetadataResponseTopic{
		Topic: &events, TopicID: [16]byte{1}, AuthorizedOperations: -1,
		Partitions: []kmsg.MetadataResponseTopicPartition{{Leader: -1, Replicas: []int32{0, 1, 2}, ISR: []int32{0, 1, 2}}},
	})
	w.expect("danger topics: 1 partitions of NS.events have no leader")
	told.Store(nil)
}

// plantGroupFaults has the brokers describe a member of the first release, and then a rebalance that outlasts the check.
func (w *ward) plantGroupFaults() {
	var rebalancing, over atomic.Bool
	var asked atomic.Int32
	ctx, giveUp := context.WithCancel(w.t.Context())
	defer giveUp()
	defer over.Store(true)
	w.brokers.ControlKey(int16(kmsg.DescribeGroups), func(request kmsg.Request) (kmsg.Response, error, bool) {
		w.brokers.KeepControl()
		describe := request.(*kmsg.DescribeGroupsRequest)
		if over.Load() || describe.IncludeAuthorizedOperations {
			return nil, nil, false
		}
		member := kmsg.DescribeGroupsResponseGroupMember{ClientHost: "old", ProtocolMetadata: new(kmsg.ConsumerMemberMetadata).AppendTo(nil)}
		group := kmsg.DescribeGroupsResponseGroup{Group: describe.Groups[0], State: "Stable", Members: []kmsg.DescribeGroupsResponseGroupMember{member}}
		if rebalancing.Load() {
			if group.State = "PreparingRebalance"; asked.Add(1) == 2 {
				giveUp()
			}
		}
		response := describe.ResponseKind().(*kmsg.DescribeGroupsResponse)
		response.Groups = append(response.Groups, group)
		return response, nil, true
	})
	w.expect("danger processors: the processor at old reads only up to format 1", "warning views")
	rebalancing.Store(true)
	require.Contains(w.t, fmt.Sprint(w.doctor.Examine(ctx)), "processors danger the processors have been rebalancing")
}

func (w *ward) plantAnotherCatalog() {
	builtIn, err := os.ReadFile("../../catalog.yaml")
	require.NoError(w.t, err)
	file := filepath.Join(w.t.TempDir(), "catalog.yaml")
	require.NoError(w.t, os.WriteFile(file, []byte(strings.Replace(string(builtIn), "gold: 50", "gold: 51", 1)), 0o600))
	other := w.Start(w.t, "processor", "--catalog", file)
	w.expect("danger catalogs: processors are on different catalogs")
	require.NoError(w.t, os.WriteFile(file, builtIn, 0o600))
	require.NoError(w.t, other.Signal(syscall.SIGHUP))
	w.expect()
	w.stop(other)
}

func (w *ward) plantLostArchive() {
	folder := w.t.TempDir()
	w.grant("second")
	w.satchel(0, "archive", "--to", "file://"+folder)
	testenv.Eventually(w.t, "something to be trimmed", func() bool {
		trimmed, err := w.State().TrimLedger(w.t.Context(), stream.PartitionOf("ann", 2), 1)
		return err == nil && trimmed == 1
	})
	w.expect()
	require.NoError(w.t, os.Rename(folder, folder+"-away"))
	w.expect("danger archive: ")
	require.NoError(w.t, os.Rename(folder+"-away", folder))

	require.NoError(w.t, os.Rename(filepath.Join(folder, "events"), folder+"-away"))
	w.expect("danger archive: the only copy of event 1")
	require.NoError(w.t, os.Rename(folder+"-away", filepath.Join(folder, "events")))

	w.grant("not archived")
	w.doctor.Now = func() time.Time { return time.Now().Add(72 * time.Hour) }
	w.expect("danger clocks", "warning archive: partition")
	w.satchel(0, "archive", "--to", "file://"+folder)
	w.expect("danger clocks")
	w.doctor.Now = time.Now
}

// plantStandstills stops the game in ways that leave little lag.
func (w *ward) plantStandstills() {
	w.stop(w.processor)
	w.processor = w.Start(w.t, "processor", "--session-timeout", "1m")
	w.grant("before the freeze")
	w.expect()
	require.NoError(w.t, w.processor.Signal(syscall.SIGSTOP))
	w.write(w.Namespace.Commands(), stream.PartitionOf("ann", 2), stream.Record{Key: []byte("ann"), Value: []byte(grantOf("frozen"))})
	w.expect("danger motion: partitions")
	require.NoError(w.t, w.processor.Signal(syscall.SIGCONT))
	w.expect()

	if testenv.OnPostgres() {
		w.set("synchronous_standby_names = 'another'")
		w.expect("danger database replication: commits wait for a standby")
		w.set("synchronous_standby_names = '*'")
	}
}

func TestTheDoctorFindsLoneAndAbsentServers(t *testing.T) {
	t.Parallel()
	s := &site{Env: testenv.New(t, 1), t: t}
	output := s.satchel(1, "doctor")
	require.Regexp(t, `danger +topics\n +\S+events has 1 of the 3 copies`, output)
	require.Regexp(t, `warning +database replication\n +(the replica set has 1 of|commits wait for no standby)`, output)

	port, err := servers.ClaimPort(0)
	require.NoError(t, err)
	nobody := servers.Address(port)
	database := "--mongo-uri=mongodb://" + nobody + "/?serverSelectionTimeoutMS=200"
	if testenv.OnPostgres() {
		database = "--postgres-uri=postgres://" + nobody
	}
	require.Regexp(t, `^danger +kafka\n +cannot reach Kafka.*\n.*\ndanger +database\n +cannot reach .*\n.*\nunchecked`, s.satchel(1, "doctor", "--brokers", nobody, database))
}
