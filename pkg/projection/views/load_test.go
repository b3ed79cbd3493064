package views_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/harness/traffic"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/recovery/verify"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const partitions = 4

func TestViewsEqualARecountAfterKillsAndRedelivery(t *testing.T) {
	t.Parallel()
	env := testenv.New(t, partitions)
	reader := query.NewReader(env.Views())
	processor := env.Start(t, "processor")
	projector := env.Start(t, "projector")
	game, err := client.New(client.Config{Brokers: env.KafkaConfig.Brokers, Namespace: string(env.Namespace)})
	require.NoError(t, err)
	defer game.Close()

	answered := 0
	require.NoError(t, traffic.Run(t.Context(), game, traffic.Options{Seed: 1, Players: 16, Commands: 1200, OnAnswer: func(traffic.Answer) {
		if answered++; answered%400 == 200 {
			require.NoError(t, projector.Signal(syscall.SIGKILL))
			require.Error(t, projector.Wait())
			redeliver(t, env)
			projector = env.Start(t, "projector")
		}
	}}))
	playRareCases(t, game)

	// The sweeper would go on making events.
	require.NoError(t, processor.Signal(syscall.SIGTERM))
	require.NoError(t, processor.Wait())
	_, stderr, exit := env.CLI(t, "", "views", "rebuild", "economy", "--wait=2m")
	require.Zero(t, exit, stderr)
	all := publishLedger(t, env)
	for _, view := range allViews() {
		require.NoError(t, reader.CatchUp(withPatience(t), env.Kafka, env.Namespace, view.Name))
	}
	requireRecount(t, reader, all)

	t.Run("supply is what the state holds", func(t *testing.T) {
		report, err := verify.Run(t.Context(), verify.Config{Namespace: env.Namespace, Log: env.Kafka, Store: env.State()})
		require.NoError(t, err)
		require.NoError(t, report.Err())
		page, err := reader.Assets(t.Context(), query.AssetQuery{})
		require.NoError(t, err)
		var supplies []verify.Supply
		for _, a := range page.Assets {
			supplies = append(supplies, verify.Supply{Asset: a.Asset, Minted: string(a.Minted), Burned: string(a.Burned), Held: string(a.Supply)})
		}
		for i := range report.Assets {
			report.Assets[i].Owed = "" // the view keeps no debts
		}
		require.Equal(t, report.Assets, supplies)
	})

	t.Run("partitions in any order, across midnight", func(t *testing.T) {
		all := spread(all)
		d := newDirect(t, allViews()...)
		for _, batch := range interleave(all, rand.New(rand.NewPCG(1, 2))) {
			d.apply(batch)
		}
		requireRecount(t, d.Reader, all)
		checkQueryPlans(t, d, all)
	})
}

// playRareCases adds what a short run of traffic may lack, under ids that look like MongoDB syntax.
func playRareCases(t *testing.T, game *client.Client) {
	const seller, buyer = "$x", "a..b"
	do := func(player string, payload commands.Payload) events.Created {
		command := client.NewCommand(player, payload)
		command.Actor, command.Reason = "gm:17", "$why.not"
		result, err := game.Do(t.Context(), command)
		require.NoError(t, err)
		return result.Created
	}
	gold := func(amount int64) commands.Goods { return client.Currency("gold", amount) }
	do(buyer, commands.Grant(gold(1000)))
	swords := do(seller, commands.Grant{Items: []commands.Item{{TemplateID: "3001", Quantity: 2}, {TemplateID: "1002", Quantity: 20}}}).Instances

	bundle := do(seller, commands.MarketList{Goods: commands.Goods{Items: client.Items("1002", 3).Items, Instances: swords[:1]}, Currency: "gold", Price: 70})
	do(buyer, commands.MarketBuy{OrderID: bundle.Orders[0]})
	ore := do(seller, commands.MarketList{Goods: client.Items("1002", 3), Currency: "gold", Price: 19})
	do(buyer, commands.MarketBuy{OrderID: ore.Orders[0]})
	plea := do(seller, commands.TradeOffer{To: buyer, Want: commands.Goods{Instances: swords[:1]}})
	do(buyer, commands.TradeAccept{TradeID: plea.Trades[0]})
	do(seller, commands.MailSend{To: buyer, Goods: client.Items("1002", 1)})
	do(buyer, commands.MailClaim{})
	do(seller, commands.GuildCreate{GuildID: "$g"})
	do(seller, commands.GuildDeposit{GuildID: "$g", Goods: client.Items("1002", 1)})

	do(seller, commands.MailSend{To: "absent", Goods: client.Items("1002", 2), ExpiresInSeconds: 1})
	// On a slow machine an auction can end before its bid arrives, so each try lasts longer.
	for seconds := int64(1); ; seconds *= 2 {
		auction := do(seller, commands.MarketList{Goods: client.Items("1002", 1), Currency: "gold", Price: 5, Auction: true, ExpiresInSeconds: seconds})
		_, err := game.Do(t.Context(), client.NewCommand(buyer, commands.MarketBid{OrderID: auction.Orders[0], Amount: 9}))
		if err == nil {
			break
		}
		require.ErrorIs(t, err, events.Closed)
	}
	testenv.Eventually(t, "the auction to settle", func() bool {
		_, err := game.Do(t.Context(), client.NewCommand(buyer, commands.MailClaim{}))
		return err == nil
	})
	do(seller, commands.MailClaim{})
}

// redeliver appends each partition's first records again.
func redeliver(t *testing.T, env *testenv.Env) {
	reader := env.Kafka.NewReader(env.Namespace.Events())
	defer reader.Close()
	for partition := range partitions {
		fetched, err := reader.Read(t.Context(), map[int]int64{partition: 0}, time.Minute)
		require.NoError(t, err)
		require.NotEmpty(t, fetched[0].Records)
		batch := stream.Batch{Topic: env.Namespace.Events(), Partition: partition, Records: fetched[0].Records}
		require.NoError(t, env.Kafka.Append(t.Context(), []stream.Batch{batch})[0].Err)
	}
}

// publishLedger delivers every event once more, and returns them by partition and position.
func publishLedger(t *testing.T, env *testenv.Env) (all []*events.Event) {
	for partition := range partitions {
		batch := stream.Batch{Topic: env.Namespace.Events(), Partition: partition}
		for {
			entries, err := env.State().Ledger(t.Context(), partition, int64(len(batch.Records)), 1000)
			require.NoError(t, err)
			if len(entries) == 0 {
				break
			}
			for _, entry := range entries {
				event := new(events.Event)
				require.NoError(t, json.Unmarshal(entry.Event, event))
				all = append(all, event)
				batch.Records = append(batch.Records, stream.Record{Key: []byte(event.Subject), Value: entry.Event})
			}
		}
		require.NoError(t, env.Kafka.Append(t.Context(), []stream.Batch{batch})[0].Err)
	}
	return all
}

// spread moves the events, in their order of time, to a few minutes either side of a midnight.
func spread(all []*events.Event) []*events.Event {
	const step = 170 * time.Millisecond
	moved := newRecount(all).events
	start := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC).Add(-time.Duration(len(all)/2) * step)
	for i, e := range moved {
		moved[i] = new(*e)
		// Neighbours share a time, as the events of a processor's batch do.
		moved[i].Time = start.Add(time.Duration(i-i%4) * step)
	}
	return moved
}

// interleave keeps each partition's order, and lets the higher partitions run far ahead.
func interleave(all []*events.Event, rng *rand.Rand) (batches [][]*events.Event) {
	var queues [partitions][]*events.Event
	for _, e := range all {
		queues[e.Data.Partition] = append(queues[e.Data.Partition], e)
	}
	var order []*events.Event
	for len(order) < len(all) {
		queue := &queues[max(rng.IntN(partitions), rng.IntN(partitions))]
		n := min(len(*queue), rng.IntN(40))
		order, *queue = append(order, (*queue)[:n]...), (*queue)[n:]
	}
	return slices.Collect(slices.Chunk(order, 130))
}

func checkQueryPlans(t *testing.T, d direct, all []*events.Event) {
	const gold = "currency:gold"
	ctx, player, last := t.Context(), traffic.PlayerID(0), all[len(all)-1]
	minutes := query.Range{Resolution: query.Minute, To: last.Time}
	ok := func(_ any, err error) { t.Helper(); require.NoError(t, err) }
	d.checkPlans(t, func() {
		page, err := d.Audit(ctx, query.AuditQuery{Player: player, Limit: 10})
		require.NoError(t, err)
		for _, q := range []query.AuditQuery{
			{Cursor: page.Next, Limit: 10}, {Asset: gold}, {Type: "grant"}, {Reason: "gift"}, {Actor: "gm:17"},
			{Asset: gold, Type: "shop.buy"}, {From: all[len(all)/2].Time, To: all[len(all)*2/3].Time},
		} {
			q.Player = player
			ok(d.Audit(ctx, q))
		}
		ok(d.Recent(ctx, player))
		minted := all[slices.IndexFunc(all, func(e *events.Event) bool { return len(e.Data.Created.Instances) > 0 })]
		ok(d.Provenance(ctx, query.ProvenanceQuery{InstanceID: minted.Data.Created.Instances[0]}))
		ok(d.Transfers(ctx, query.TransferQuery{Account: "player:" + player}))
		ok(d.Transfers(ctx, query.TransferQuery{Account: "player:" + player, Asset: gold}))
		ok(d.Assets(ctx, query.AssetQuery{}))
		ok(d.Flows(ctx, query.FlowQuery{Asset: gold, Range: minutes}))
		ok(d.Supply(ctx, gold, minutes))
		ok(d.Activity(ctx, minutes))
		ok(d.Rejections(ctx, minutes))
		ok(d.Prices(ctx, "item:1002", gold, minutes))
		ok(d.TopHolders(ctx, gold, 0))

		// The writers query too.
		more := newScript(time.Second)
		more.grant(player, gold, 1)
		more.add(player, events.Posting{Asset: gold, Amount: 1, From: "player:" + player, To: "guild:$g"})
		d.apply(more.events)
	})
}
