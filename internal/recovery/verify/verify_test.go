package verify_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/traffic"
	"github.com/satchel/satchel/internal/recovery/verify"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

func TestVerify(t *testing.T) {
	r := rig.New(t, 2)
	require.NoError(t, r.Verify(t).Err(), "a namespace that was never served")

	ann, bob := r.Player("ann", 0), r.Player("bob", 1)
	lane := r.Serve(t)
	sword := r.Apply(t, ann, commands.Grant{
		Currencies: map[string]int64{"gold": 100}, Items: []commands.Item{{TemplateID: "1002", Quantity: 5}, {TemplateID: "3001", Quantity: 1}},
	}).Created.Instances[0]
	mail := r.Apply(t, ann, commands.MailSend{To: bob, Goods: client.Currency("gold", 30)}).Created.Mail[0]
	r.Apply(t, bob, commands.Grant(client.Items("1002", 1)))
	lane.Stop()
	report := r.Verify(t)
	require.NoError(t, report.Err())
	require.Equal(t, []int64{2, 1}, report.Positions)
	require.Equal(t, verify.Supply{Asset: "currency:gold", Minted: "100", Burned: "0", Held: "100"}, report.Assets[0])
	healthy := rig.Backup(t, r.StateDB())

	fill := strings.NewReplacer("ANN", ann, "BOB", bob, "EVE", r.Player("eve", 0), "SWORD", sword, "MAIL", mail).Replace
	edit := func(collection, filter, update string) func(*testing.T) {
		return func(t *testing.T) { r.Edit(t, collection, fill(filter), fill(update)) }
	}
	insert := func(collection, document string) func(*testing.T) {
		return func(t *testing.T) {
			_, err := r.StateDB().Collection(collection).InsertOne(t.Context(), rig.Document(t, fill(document)))
			require.NoError(t, err)
		}
	}
	remove := func(collection, filter string) func(*testing.T) {
		return func(t *testing.T) {
			_, err := r.StateDB().Collection(collection).DeleteOne(t.Context(), rig.Document(t, fill(filter)))
			require.NoError(t, err)
		}
	}
	for _, c := range []struct {
		name     string
		damage   func(*testing.T)
		findings []string
		// repair is the partition whose replay mends it, or -1.
		repair int
	}{
		{"a balance", edit("players", `{"_id":"ANN"}`, `{"$inc":{"currencies.0.v":1}}`), []string{
			"state: partition 0, player ANN, profile, field currencies.gold: stored 71, but the events give 70",
			"conservation: currency:gold: 100 minted less 0 burned is 100, but 101 is held",
		}, 0},
		{"a balance too large to sum in 64 bits", edit("players", `{"_id":"BOB"}`, `{"$set":{"currencies":[{"k":"gold","v":9223372036854775807}]}}`), []string{
			"field currencies.gold: stored 9223372036854775807, but the events give nothing", "but 9223372036854775907 is held",
		}, 1},
		{"a version raised", edit("players", `{"_id":"ANN"}`, `{"$inc":{"inventoryVersion":50}}`), []string{"field inventoryVersion: stored 52"}, 0},
		{"a value of the wrong type", edit("players", `{"_id":"ANN"}`, `{"$set":{"level":"high"}}`), []string{
			`_id "ANN" in players is malformed`, "profile: the events make this document, but it is not stored", "currency:gold",
		}, 0},
		{"a stack", edit("inventoryChunks", `{"playerId":"BOB"}`, `{"$set":{"slots.0.quantity":9}}`), []string{
			"player BOB, chunk 0, field slots[0].quantity: stored 9, but the events give 1", "conservation: item:1002",
		}, 1},
		{"a chunk given away", edit("inventoryChunks", `{"playerId":"BOB"}`, `{"$set":{"playerId":"EVE"}}`), []string{
			"in inventoryChunks is malformed", "player BOB, chunk 0: the events make this document", "conservation: item:1002",
		}, 1},
		{"a duplicated sword", edit("inventoryChunks", `{"playerId":"BOB"}`, `{"$push":{"slots":{"slot":7,"templateId":"3001","quantity":1,"instanceId":"SWORD"}}}`), []string{
			"player BOB, chunk 0, field slots[7]", "holder: instance SWORD: it belongs to player:ANN (bag), but is held by player:ANN (bag) and player:BOB (bag)",
		}, 1},
		{"an instance's upgrade", edit("itemInstances", `{}`, `{"$set":{"upgradeLevel":9}}`), []string{"partition 0, player ANN, instance SWORD, field upgradeLevel"}, 0},
		{"a lost instance", remove("itemInstances", `{}`), []string{"instance SWORD: the events make", "it does not exist, but is held by player:ANN", "item:3001"}, 0},
		{"mail", edit("mail", `{}`, `{"$set":{"goods.currencies.0.v":3}}`), []string{"player BOB, mail MAIL, field goods.currencies.gold", "but 73 is held"}, 0},
		{"a forged player", insert("players", `{"_id":"EVE","playerId":"EVE","partition":1,"inventoryVersion":1}`), []string{
			"partition 0, player EVE, profile: it is stored, but no event explains it",
		}, 0},
		{"a forged counter", insert("playerCounters", `{"_id":"ANN\u001fpity","playerId":"ANN","name":"pity","value":39}`), []string{"player ANN, counter pity"}, 0},
		{"a forged key", insert("onceKeys", `{"_id":"k","id":"k","version":1}`), []string{"onceKey k: it is stored, but no event explains it"}, -1},
		{"a lost ledger entry", remove("ledger", `{"_id":1}`), []string{"player ANN, ledger entry 1: the event is on the topic and not in the ledger"}, 0},
		{"a ledger entry's request", edit("ledger", `{"_id":2}`, `{"$set":{"request":"ANN\u001fother"}}`), []string{"ledger entry 2, field request"}, 0},
		{"a ledger entry's event", edit("ledger", `{"_id":2}`, `{"$set":{"event":{"$binary":{"base64":"e30=","subType":"0"}}}}`), []string{"ledger entry 2, field event"}, 0},
		{"an entry past the end", insert("ledger", `{"_id":{"$numberLong":"3"},"request":"x"}`), []string{"the ledger has position 3, but the partition ends at 2"}, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.damage(t)
			report := r.Verify(t)
			require.Len(t, report.Findings, len(c.findings), report.Err())
			for _, finding := range c.findings {
				require.ErrorContains(t, report.Err(), fill(finding))
			}
			if c.repair < 0 {
				healthy.Restore(t, r.StateDB())
				return
			}
			r.MustReplay(t, c.repair)
			require.Equal(t, healthy.State(), r.State(t))
		})
	}

	t.Run("no false alarm under load, nor with little memory", func(t *testing.T) {
		temporary := t.TempDir()
		t.Setenv("TMPDIR", temporary)
		r.Serve(t, 0)
		r.Serve(t, 1)
		stop, stopped := make(chan struct{}), make(chan error)
		go func() {
			stopped <- traffic.Run(context.Background(), r.Client, traffic.Options{Seed: 1, Players: 20, Rate: 300, Commands: 3000, Stop: stop})
		}()
		spilled := false
		for moved, last := 0, int64(0); moved < 6 || last < 200; {
			report, err := verify.Run(t.Context(), verify.Config{
				Namespace: r.Namespace, Log: r.Kafka, Store: r.Store, Memory: 50_000,
				Progress: func(int64, int64) {
					files, _ := os.ReadDir(temporary)
					spilled = spilled || len(files) > 0
				},
			})
			require.NoError(t, err)
			require.NoError(t, report.Err(), fmt.Sprint("at ", report.Positions))
			if report.Events > last {
				moved, last = moved+1, report.Events
			}
		}
		close(stop)
		require.NoError(t, <-stopped)
		require.True(t, spilled)
		files, err := os.ReadDir(temporary)
		require.NoError(t, err)
		require.Empty(t, files)
	})
}
