//go:build record

package replay_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/sweeper"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// TestRecordFormat overwrites the recording. `make record-format` runs it.
func TestRecordFormat(t *testing.T) {
	r := rig.New(t, recordedPartitions)
	lane := r.Serve(t)
	var answers []recordedAnswer
	playEveryCommand(t, r, func(command commands.Command) events.Result {
		command.RequestID = fmt.Sprint("r", len(answers)+1)
		record, err := command.MarshalJSON()
		require.NoError(t, err)
		result := r.Send(t, command)
		answers = append(answers, recordedAnswer{record, result})
		return result
	})
	lane.Stop()
	require.NoError(t, r.Verify(t).Err())

	require.NoError(t, os.RemoveAll(filepath.Join(format1, "state")))
	require.NoError(t, os.MkdirAll(filepath.Join(format1, "state"), 0o750))
	writeJSONLines(t, "answers.jsonl", answers)
	writeJSONLines(t, "events.jsonl", readTopic(t, r))
	for name, documents := range r.Backup(t) {
		var lines []json.RawMessage
		for _, document := range documents {
			lines = append(lines, json.RawMessage(document))
		}
		writeJSONLines(t, filepath.Join("state", name+".jsonl"), lines)
	}
}

func playEveryCommand(t *testing.T, r *rig.Rig, send func(commands.Command) events.Result) {
	const ann, bob = "ann", "b.b"
	require.NotEqual(t, stream.PartitionOf(ann, r.Partitions), stream.PartitionOf(bob, r.Partitions))
	do := func(player string, payload commands.Payload) events.Created {
		result := send(commands.Command{PlayerID: player, Payload: payload})
		require.Nil(t, result.Error, payload.CommandType())
		return result.Created
	}
	ore := func(quantity int64) commands.Goods { return client.Items("1002", quantity) }
	receipt := commands.Command{
		PlayerID: bob, Payload: commands.Grant(gold(500)), OnceKey: "receipt:1", Reason: "store", Actor: "gm:1", ExpectedVersion: new(int64(0)),
	}
	require.Nil(t, send(receipt).Error)
	receipt.PlayerID = ann
	require.ErrorIs(t, send(receipt).Error, events.AlreadyUsed)

	imported := commands.Item{TemplateID: "3001", Quantity: 1, Attributes: &commands.Attributes{
		UpgradeLevel: 1, Durability: new(int64(40)), Affixes: []commands.Affix{{Stat: "attack", Value: 12.5}},
	}}
	old := do(ann, commands.Grant{
		Currencies: map[string]int64{"gold": 1000, "gem": 100_200},
		Items:      []commands.Item{{TemplateID: "1002", Quantity: 60}, {TemplateID: "1003", Quantity: 2}, imported},
	}).Instances[0]
	do(ann, commands.PlayerUpdate{Level: new(10), AccountID: new("계정"), BagSlots: new(300)})
	do(ann, commands.Consume(gold(1)))
	do(ann, commands.Exchange{Take: gold(5), Give: ore(1)})
	spare := do(ann, commands.ShopBuy{OfferID: "starter", Count: 1}).Instances[0]
	do(ann, commands.ShopSell{Instances: []string{spare}})
	sword := do(ann, commands.Craft{RecipeID: "sword", Count: 1}).Instances[0]
	do(ann, commands.ItemUse{TemplateID: "1003", Count: 1})
	do(ann, commands.LootRoll{LootID: "chest", Count: 1})
	do(ann, commands.ItemMove{From: 0, To: 250, Quantity: 3})
	do(ann, commands.ItemEquip{InstanceID: old})
	do(ann, commands.ItemUnequip{Slot: "weapon"})
	do(ann, commands.ItemUpgrade{InstanceID: sword})
	do(ann, commands.ItemWear{InstanceID: sword, Amount: 9})
	do(ann, commands.ItemRepair{InstanceID: sword})
	do(ann, commands.ItemLock{InstanceID: sword, Locked: true})
	do(ann, commands.Batch{Commands: []commands.Payload{commands.ItemEquip{InstanceID: sword}, commands.Consume(ore(1))}})

	do(bob, commands.MailGrant{Goods: ore(2), MessageKey: "welcome"})
	do(ann, commands.MailSend{To: bob, Goods: gold(10)})
	do(bob, commands.MailClaim{})
	offer := commands.TradeOffer{To: bob, Give: ore(1), Want: gold(3)}
	do(bob, commands.TradeAccept{TradeID: do(ann, offer).Trades[0]})
	do(ann, commands.TradeCancel{TradeID: do(ann, offer).Trades[0]})
	do(bob, commands.MarketBuy{OrderID: do(ann, commands.MarketList{Goods: commands.Goods{Instances: []string{old}}, Currency: "gold", Price: 19}).Orders[0]})
	do(ann, commands.TradeOffer{To: bob, Give: gold(2), Want: commands.Goods{Instances: []string{old}}})
	do(ann, commands.MarketCancel{OrderID: do(ann, commands.MarketList{Goods: ore(1), Currency: "gold", Price: 5}).Orders[0]})
	do(bob, commands.MarketBid{OrderID: do(ann, commands.MarketList{Goods: ore(1), Currency: "gold", Price: 5, Auction: true}).Orders[0], Amount: 6})
	do(ann, commands.GuildCreate{GuildID: "guild"})
	do(ann, commands.GuildSetMember{GuildID: "guild", MemberID: bob, Role: commands.RoleOfficer})
	do(ann, commands.GuildDeposit{GuildID: "guild", Goods: gold(50)})
	do(bob, commands.GuildWithdraw{GuildID: "guild", Goods: gold(20)})

	do(bob, commands.MailSend{To: ann, Goods: gold(4), ExpiresInSeconds: 1})
	sweep := sweeper.Sweeper{Namespace: r.Namespace, Log: r.Kafka, Store: r.Store, Clock: clock.System{}, Partitions: []int{0, 1}}
	testenv.Eventually(t, "the mail returns", func() bool {
		require.NoError(t, sweep.Sweep(t.Context()))
		return r.StateDB().Collection("mail").FindOne(t.Context(), rig.Document(t, `{"status":"expired"}`)).Err() == nil
	})
	do(bob, commands.Consume(gold(1)))
}

func readTopic(t *testing.T, r *rig.Rig) (recorded []recordedEvent) {
	bounds, err := r.Kafka.Bounds(t.Context(), r.Namespace.Events())
	require.NoError(t, err)
	for partition, b := range bounds {
		for record, err := range stream.Scan(t.Context(), r.Kafka, r.Namespace.Events(), partition, b.Start, b.End) {
			require.NoError(t, err)
			event := recordedEvent{Partition: partition, Key: string(record.Key), Value: record.Value}
			for _, header := range record.Headers {
				event.Headers = append(event.Headers, [2]string{header.Key, string(header.Value)})
			}
			recorded = append(recorded, event)
		}
	}
	return recorded
}

func writeJSONLines[T any](t *testing.T, name string, values []T) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		require.NoError(t, encoder.Encode(value))
	}
	require.NoError(t, os.WriteFile(filepath.Join(format1, name), text.Bytes(), 0o600))
}
