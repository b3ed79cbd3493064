package verify_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/harness/traffic"
	"github.com/satchel/satchel/internal/recovery/verify"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

// on picks the wording of the database under test.
func on(mongo, postgres string) string {
	if testenv.OnPostgres() {
		return postgres
	}
	return mongo
}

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
	require.Equal(t, verify.Supply{Asset: "currency:gold", Minted: "100", Burned: "0", Held: "100", Owed: "0"}, report.Assets[0])
	healthy := r.Backup(t)

	// Base64 has no @, so a forged block never holds one of these by chance.
	fill := strings.NewReplacer("@ANN", ann, "@BOB", bob, "@EVE", r.Player("eve", 0), "@SWORD", sword, "@MAIL", mail).Replace
	// merge is SQL that sets fields of a player's row.
	merge := func(player, part, fields string) string {
		return "UPDATE player_documents SET body = body::jsonb || '" + fields + "' WHERE player_id = '" + player + "' AND part LIKE '" + part + "%'"
	}
	forge := func(edit func(*store.Entry)) [2]string {
		entries, err := r.Store.Ledger(t.Context(), 0, 1, 1)
		require.NoError(t, err)
		edit(&entries[0])
		command, statement := rig.ForgeEntry(entries[0])
		return [2]string{command, statement}
	}
	refiled := forge(func(e *store.Entry) { e.Request.ID = "other" })
	emptied := forge(func(e *store.Entry) { e.Event = []byte("{}") })
	beyond := forge(func(e *store.Entry) { e.Position, e.Request.ID = 3, "x" })
	for _, c := range []struct {
		name string
		// command does the damage on MongoDB, and statement on PostgreSQL.
		command, statement string
		findings           []string
		// repair is the partition whose replay mends it, or -1.
		repair int
	}{
		{"a balance", rig.Update("players", `{"_id":"@ANN"}`, `{"$inc":{"currencies.0.v":1}}`),
			merge("@ANN", "profile", `{"currencies":{"gold":71}}`), []string{
				"state: partition 0, player @ANN, profile, field currencies.gold: stored 71, but the events give 70",
				"conservation: currency:gold: 100 minted less 0 burned is 100, but 101 is held",
			}, 0},
		{"a balance too large to sum in 64 bits", rig.Update("players", `{"_id":"@BOB"}`, `{"$set":{"currencies":[{"k":"gold","v":9223372036854775807}]}}`),
			merge("@BOB", "profile", `{"currencies":{"gold":9223372036854775807}}`), []string{
				"field currencies.gold: stored 9223372036854775807, but the events give nothing", "but 9223372036854775907 is held",
			}, 1},
		{"a forged debt", rig.Update("players", `{"_id":"@BOB"}`, `{"$set":{"debts":[{"k":"currency:gem","v":4}]}}`),
			merge("@BOB", "profile", `{"debts":{"currency:gem":4}}`), []string{
				"player @BOB, profile, field debts", "conservation: player @BOB, currency:gem: the postings leave a debt of 0, but 4 is owed",
			}, 1},
		{"a version raised", rig.Update("players", `{"_id":"@ANN"}`, `{"$inc":{"inventoryVersion":50}}`),
			`UPDATE player_documents SET version = 52, body = body::jsonb || '{"inventoryVersion":52}' WHERE player_id = '@ANN' AND part = 'profile'`, []string{"field inventoryVersion: stored 52"}, 0},
		{"a value of the wrong type", rig.Update("players", `{"_id":"@ANN"}`, `{"$set":{"level":"high"}}`),
			merge("@ANN", "profile", `{"level":"high"}`), []string{
				on(`_id "@ANN" in players is malformed`, `the profile of "@ANN" in player_documents is malformed`), "profile: the events make this document, but it is not stored", "currency:gold",
			}, 0},
		{"a stack", rig.Update("inventoryChunks", `{"playerId":"@BOB"}`, `{"$set":{"slots.0.quantity":9}}`),
			merge("@BOB", "chunk", `{"slots":[{"slot":0,"templateId":"1002","quantity":9}]}`), []string{
				"player @BOB, chunk 0, field slots[0].quantity: stored 9, but the events give 1", "conservation: item:1002",
			}, 1},
		{"a chunk given away", rig.Update("inventoryChunks", `{"playerId":"@BOB"}`, `{"$set":{"playerId":"@EVE"}}`),
			merge("@BOB", "chunk", `{"playerId":"@EVE"}`), []string{
				on("in inventoryChunks is malformed", "in player_documents is malformed"), "player @BOB, chunk 0: the events make this document", "conservation: item:1002",
			}, 1},
		{"a duplicated sword", rig.Update("inventoryChunks", `{"playerId":"@BOB"}`, `{"$push":{"slots":{"slot":7,"templateId":"3001","quantity":1,"instanceId":"@SWORD"}}}`),
			merge("@BOB", "chunk", `{"slots":[{"slot":0,"templateId":"1002","quantity":1},{"slot":7,"templateId":"3001","quantity":1,"instanceId":"@SWORD"}]}`), []string{
				"player @BOB, chunk 0, field slots[7]", "holder: instance @SWORD: it belongs to player:@ANN (bag), but is held by player:@ANN (bag) and player:@BOB (bag)",
			}, 1},
		{"an instance's upgrade", rig.Update("itemInstances", `{}`, `{"$set":{"upgradeLevel":9}}`),
			`UPDATE shared_documents SET body = body::jsonb || '{"upgradeLevel":9}' WHERE id = '@SWORD'`, []string{"partition 0, player @ANN, instance @SWORD, field upgradeLevel"}, 0},
		{"a lost instance", rig.Delete("itemInstances", `{}`),
			"DELETE FROM shared_documents WHERE id = '@SWORD'", []string{"instance @SWORD: the events make", "it does not exist, but is held by player:@ANN", "item:3001"}, 0},
		{"mail", rig.Update("mail", `{}`, `{"$set":{"goods.currencies.0.v":3}}`),
			"UPDATE shared_documents SET body = jsonb_set(body::jsonb, '{goods,currencies,gold}', '3') WHERE id = '@MAIL'", []string{"player @BOB, mail @MAIL, field goods.currencies.gold", "but 73 is held"}, 0},
		{"a forged player", rig.Insert("players", `{"_id":"@EVE","playerId":"@EVE","partition":1,"inventoryVersion":1}`),
			`INSERT INTO player_documents VALUES (1, '@EVE', 'profile', '{"playerId":"@EVE","partition":1,"inventoryVersion":1}')`, []string{
				"partition 0, player @EVE, profile: it is stored, but no event explains it",
			}, 0},
		{"a forged counter", rig.Insert("playerCounters", `{"_id":"@ANN\u001fpity","playerId":"@ANN","name":"pity","value":39}`),
			`INSERT INTO player_documents VALUES (0, '@ANN', 'counter:pity', '{"playerId":"@ANN","name":"pity","value":39}')`, []string{"player @ANN, counter pity"}, 0},
		{"a forged key", rig.Insert("onceKeys", `{"_id":"k","id":"k","version":1}`),
			`INSERT INTO shared_documents (kind, id, version, written_partition, written_position, updated_at, body)
				VALUES ('onceKey', 'k', 1, 0, 0, now(), '{"id":"k","version":1}')`, []string{"onceKey k: it is stored, but no event explains it"}, -1},
		{"a lost ledger entry", rig.Delete("ledgerBlocks", `{"_id":1}`),
			"DELETE FROM ledger_blocks WHERE last = 1", []string{"player @ANN, ledger entry 1: the event is on the topic and not in the ledger"}, 0},
		{"a lost request", rig.Delete("ledgerRequests", `{"at":2}`),
			"DELETE FROM ledger WHERE origin = 2", []string{"ledger entry 2, field request: a retry of"}, 0},
		{"a ledger entry's request", refiled[0], refiled[1], []string{"ledger entry 2, field request"}, 0},
		{"a ledger entry's event", emptied[0], emptied[1], []string{"ledger entry 2, field event"}, 0},
		{"a lost request", rig.Delete("ledgerRequests", `{"at":1}`),
			"DELETE FROM ledger WHERE origin = 1", []string{"ledger entry 1, field request: a retry of"}, 0},
		{"a block that does not decode", rig.Update("ledgerBlocks", `{"_id":2}`, `{"$set":{"body":{"$binary":{"base64":"e30=","subType":"0"}}}}`),
			"UPDATE ledger_blocks SET body = '{}' WHERE last = 2", []string{"ledger entry 2: it cannot be decoded"}, 0},
		{"an entry past the end", beyond[0], beyond[1], []string{"the ledger has position 3, but the partition ends at 2"}, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			r.Change(t, fill(c.command), fill(c.statement))
			report := r.Verify(t)
			require.Len(t, report.Findings, len(c.findings), report.Err())
			for _, finding := range c.findings {
				require.ErrorContains(t, report.Err(), fill(finding))
			}
			if c.repair < 0 {
				r.Restore(t, healthy)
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
