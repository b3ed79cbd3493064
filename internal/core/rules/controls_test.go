package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	cmds "github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// controls are never stale here, so that batching changes no event.
func (g *game) controls(w *state.World) state.Controls {
	document, known := w.Document(state.ControlsKey)
	if !known {
		document = g.stored.Documents[state.ControlsKey]
	}
	if controls, ok := document.(*state.Controls); ok {
		return *controls
	}
	return state.Controls{}
}

func (s *story) showControls() []string {
	controls := s.controls(state.NewWorld())
	lines := []string{fmt.Sprintf("catalog %d of %d", controls.Catalog, controls.Published)}
	for _, scheduled := range controls.Schedule {
		lines = append(lines, fmt.Sprintf("catalog %d in %s", scheduled.Catalog, scheduled.At.Sub(s.now)))
	}
	if len(controls.Coming) > 0 {
		lines = append(lines, fmt.Sprintf("coming: %.8s", controls.Coming))
	}
	for _, off := range controls.Off {
		lines = append(lines, fmt.Sprintf("off: %s %s", off.Kind, off.ID))
	}
	return lines
}

// control takes the next step in a round of the namespace's commands, which leaves every switch on.
func (c *crowd) control(step int) cmds.Command {
	controls := c.controls(state.NewWorld())
	part := cmds.AdminUpload{Text: fmt.Sprintf("bag: {slots: %d}", 1+step/10)}
	parts := []string{part.PartID()}
	asset := []string{"currency:gold", "item:1002", "item:3001"}[step/10%3]
	return cmds.Command{PlayerID: cmds.NamespacePlayerID, Payload: []cmds.Payload{
		part, cmds.AdminPublish{Parts: parts, At: c.now.Add(time.Hour)}, cmds.AdminPublish{Parts: parts},
		cmds.AdminUnschedule{Version: max(1, controls.Published-1)}, cmds.AdminRollback{Version: 2},
		cmds.AdminSwitch{Kind: cmds.SwitchAsset, ID: asset, Off: true}, cmds.AdminSwitch{Kind: cmds.SwitchAsset, ID: asset},
		cmds.AdminSwitch{Kind: cmds.SwitchLoot, ID: "rare", Off: true}, cmds.AdminSwitch{Kind: cmds.SwitchLoot, ID: "rare"}, cmds.AdminPrepare{Parts: parts},
	}[step%10]}
}

// checkSwitches holds any event to the switches, by its postings and draws alone.
func (g *game) checkSwitches(e *state.Event) {
	g.t.Helper()
	controls := g.controls(state.NewWorld())
	for _, step := range e.Data.Steps {
		if strings.HasPrefix(step.Command, intake.AdminPrefix) || strings.HasPrefix(step.Command, "system.") {
			return
		}
		for _, draw := range step.Draws {
			require.False(g.t, controls.IsOff(cmds.SwitchLoot, draw.Table), "%s was opened", draw.Table)
		}
	}
	for _, p := range e.Data.Postings {
		if !controls.IsOff(cmds.SwitchAsset, p.Asset) || strings.HasPrefix(p.From, "source:") || strings.HasPrefix(p.To, "sink:") {
			continue
		}
		require.NotEqual(g.t, "player:"+e.Subject, p.From, "%+v left its player", p)
		if kind, id, _ := strings.Cut(p.From, ":"); p.To == "player:"+e.Subject {
			mail, _ := g.stored.Documents[state.Key{Kind: state.Kind(kind), ID: id}].(*state.Mail)
			require.NotNil(g.t, mail, "%+v reached a player", p)
			require.NotContains(g.t, []string{"send", "trade", "win", "proceeds"}, mail.Cause)
		}
	}
}

func TestAClaimFindsARefundBehindStoppedMail(t *testing.T) {
	g := newGame(t)
	g.must("p2", cmds.Grant(gold(101)))
	for range 101 {
		g.must("p2", cmds.MailSend{To: "p1", Goods: gold(1)})
	}
	g.now = g.now.Add(time.Second)
	g.must("p1", cmds.MailGrant{Goods: gold(7)})
	g.must(cmds.NamespacePlayerID, cmds.AdminSwitch{Kind: cmds.SwitchAsset, ID: "currency:gold", Off: true})
	require.Equal(t, map[string]int64{"gold": 7}, g.must("p1", cmds.MailClaim{}).Result().Changed.Currencies)
	require.Equal(t, events.Disabled, g.send("p1", cmds.MailClaim{}).Data.Error.Code)
}

// The controls travel whole, so their limits must leave room for the command that undoes something.
func TestTheFullestControlsFitAnEvent(t *testing.T) {
	g, long := newGame(t), strings.Repeat(`"`, 124)
	send := func(payload cmds.Payload) *events.Error {
		return g.sendCommand(cmds.Command{PlayerID: cmds.NamespacePlayerID, Actor: long, Reason: long, Payload: payload}).Data.Error
	}
	part := cmds.AdminUpload{Text: "bag: {slots: 5}"}
	require.Nil(t, send(part))
	require.Nil(t, send(cmds.AdminPrepare{Parts: slices.Repeat([]string{part.PartID()}, intake.MaxParts)}))
	for name, step := range map[string]func(int) cmds.Payload{
		"switches": func(n int) cmds.Payload {
			return cmds.AdminSwitch{Kind: cmds.SwitchAsset, ID: fmt.Sprint("currency:", long, n), Off: true, Force: true}
		},
		"scheduled": func(n int) cmds.Payload {
			return cmds.AdminPublish{Parts: []string{part.PartID()}, At: g.now.Add(time.Duration(n+1) * time.Hour)}
		},
	} {
		for n := 0; ; n += 50 {
			var batch cmds.Batch
			for i := range 50 {
				batch.Commands = append(batch.Commands, step(n+i))
			}
			if rejection := send(batch); rejection != nil {
				require.Contains(t, rejection.Message, "too many "+name)
				break
			}
		}
	}
	g.now = g.now.Add(1000 * time.Hour)
	g.must(cmds.NamespacePlayerID, intake.Expire{Kind: "catalog", ID: "1"})
	require.EqualValues(t, 100, g.controls(state.NewWorld()).Catalog)
}

func TestALongCatalogIsJudgedByItsOwnText(t *testing.T) {
	g := newGame(t)
	upload := func(text string) string {
		part := cmds.AdminUpload{Text: text}
		g.must(cmds.NamespacePlayerID, part)
		return part.PartID()
	}
	comments := slices.Repeat([]string{upload(strings.Repeat("#", intake.MaxPartBytes-1) + "\n")}, 6)
	good, bad := slices.Concat(comments, []string{upload("bag: {slots: 5}")}), slices.Concat(comments, []string{upload("bag: {slots: 0}")})
	for range 2 {
		g.must(cmds.NamespacePlayerID, cmds.AdminPublish{Parts: good})
	}
	for range 2 {
		require.ErrorContains(t, g.send(cmds.NamespacePlayerID, cmds.AdminPublish{Parts: bad}).Data.Error, "line 7")
	}
	short, err := catalog.Parse([]byte("bag: {slots: 5}"))
	require.NoError(t, err)
	require.Equal(t, short.Hash, g.controls(state.NewWorld()).CatalogHash)
}
