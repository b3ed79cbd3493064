//go:build upgrade

package upgrade_test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/events"
)

// share is how many commands a processor applies in each stage.
const share = 300

func TestRollOutRollBackAndUpgrade(t *testing.T) {
	s := newSite(t)
	tokens := []string{"--read-token", token, "--write-token", token}

	t.Log("old alone")
	oldProcessor := s.Start(t, old(t, "processor"), session)
	oldProjector, oldGateway := s.Start(t, old(t, "projector")), s.Start(t, old(t, "gateway"), tokens...)
	finish := s.play(1)
	s.awaitWork(oldProcessor, share)
	// The old release knows neither the type nor the field.
	asked := []string{decline("unknown-type"), `{"requestId":"unknown-field","playerId":"ann","type":"grant",` +
		`"payload":{"currencies":{"gold":5}},"metadata":{"region":"eu"}}`, grant("known")}
	var firstAnswers []events.Result
	for _, command := range asked {
		firstAnswers = append(firstAnswers, s.send(command))
	}
	require.Equal(t, events.InvalidCommand, firstAnswers[0].Error.Code)
	require.Equal(t, events.InvalidCommand, firstAnswers[1].Error.Code)
	require.Nil(t, s.send(`{"requestId":"paid","playerId":"ann","type":"grant","payload":{"currencies":{"gold":5}},"onceKey":"store/1"}`).Error)
	requireFirstAnswers := func() {
		t.Helper()
		for i, command := range asked {
			want := firstAnswers[i]
			want.Duplicate = true
			require.Equal(t, want, s.send(command))
		}
	}

	t.Log("old beside new")
	newProcessor := s.Start(t, "processor", session)
	s.awaitWork(newProcessor, share)
	s.awaitWork(oldProcessor, share/3)
	require.Equal(t, 1.0, metric(newProcessor, "satchel_active_format"))
	s.requireRefusal()

	t.Log("new alone")
	s.stop(oldProcessor)
	s.awaitWork(newProcessor, share)
	requireFirstAnswers()
	early := s.send(decline("too-early"))
	require.Equal(t, events.NotAllowed, early.Error.Code)
	require.Contains(t, early.Error.Message, "satchel upgrade")
	asked, firstAnswers = append(asked, decline("too-early")), append(firstAnswers, early)
	s.requireServes(oldGateway, "old-projector")
	newProjector, newGateway := s.Start(t, "projector"), s.Start(t, "gateway", tokens...)
	s.stop(oldProjector)
	s.requireServes(oldGateway, "new-projector")
	s.requireServes(newGateway, "new-gateway")
	require.Contains(t, s.call(newGateway, "/v1/once-keys/store%2F1", ""), `"playerId":"ann","requestId":"paid","spentAt":"2`)
	require.Contains(t, s.run("satchel", "", "upgrade", "--check"), "active format: 1\nlatest format: 2\nnothing stands in the way")
	answers := finish()
	s.stop(newProcessor)
	s.stop(newProjector)
	s.requireOldReadsWhole()

	t.Log("back to old")
	finish = s.play(2)
	oldProcessor, oldProjector = s.Start(t, old(t, "processor"), session), s.Start(t, old(t, "projector"))
	s.awaitWork(oldProcessor, share)
	requireFirstAnswers()
	s.requireServes(oldGateway, "rolled-back")

	t.Log("upgrade past a frozen old processor")
	newProcessor = s.Start(t, "processor", session)
	s.awaitWork(newProcessor, share/3)
	s.awaitWork(oldProcessor, share/3)
	require.NoError(t, oldProcessor.Signal(syscall.SIGSTOP))
	s.upgradeOnceEvicted()
	s.awaitWork(newProcessor, share)
	require.NoError(t, oldProcessor.Signal(syscall.SIGCONT))
	testenv.Eventually(t, "the old processor to rejoin", func() bool { return len(s.members()) == 2 })
	s.awaitWork(newProcessor, share)
	answers = append(answers, finish()...)
	require.Contains(t, s.run("satchel", "", "upgrade"), "active format: 2\nlatest format: 2\nnothing to upgrade")
	require.Equal(t, 2.0, metric(newProcessor, "satchel_active_format"))
	requireFirstAnswers()
	require.Equal(t, events.NotFound, s.send(decline("allowed")).Error.Code)

	t.Log("old readers after the upgrade")
	s.awaitProblem(oldProjector, "schemaVersion 2")
	s.stop(oldProjector)
	s.Start(t, "projector")
	s.requireServes(newGateway, "upgraded")
	s.requireServes(oldGateway, "old-gateway-upgraded")

	formats := s.requireAnsweredOnce(answers)
	require.GreaterOrEqual(t, formats[2], share)
	s.run(old(t, "oldclient"), "", "follow", fmt.Sprint(formats[1]+formats[2]))
	s.requireNoStepBack()
	s.run("satchel", "", "verify")
	s.requireOldFails("this release reads", "verify")
	s.requireOldFails("this release reads", "replay", "--all")
}

// requireRefusal needs an old processor in the group.
func (s site) requireRefusal() {
	s.t.Helper()
	for _, args := range [][]string{{"upgrade"}, {"upgrade", "--check"}} {
		output, complaints, exit := s.CLI(s.t, "", args...)
		require.Equal(s.t, 1, exit)
		require.Contains(s.t, output, "active format: 1\nlatest format: 2\nin the way: an old processor is in the group", complaints)
	}
}

// requireNoStepBack shows that the old release committed nothing after a partition's first new event.
func (s site) requireNoStepBack() {
	s.t.Helper()
	upgradedAt := map[int]int64{}
	for _, event := range records[events.Event](s, s.Namespace.Events()) {
		at, upgraded := upgradedAt[event.Data.Partition]
		switch {
		case event.Data.SchemaVersion == 1 && upgraded:
			require.Less(s.t, event.Data.Position, at)
		case event.Data.SchemaVersion > 1 && !upgraded:
			upgradedAt[event.Data.Partition] = event.Data.Position
		}
	}
	require.Len(s.t, upgradedAt, partitions)
}
