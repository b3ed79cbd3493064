package schemas_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// topic reads a topic of one partition, and holds each record to a schema.
type topic struct {
	t       *testing.T
	reader  stream.Reader
	schema  *jsonschema.Schema
	next    int64
	pending []stream.Record
}

func follow(t *testing.T, env *testenv.Env, name, schema string) *topic {
	t.Helper()
	reader := env.Kafka.NewReader(name)
	t.Cleanup(reader.Close)
	return &topic{t: t, reader: reader, schema: compile(t, schema)}
}

func (p *topic) read() []byte {
	p.t.Helper()
	testenv.Eventually(p.t, "a "+p.schema.Title, func() bool {
		if len(p.pending) > 0 {
			return true
		}
		fetched, err := p.reader.Read(p.t.Context(), map[int]int64{0: p.next}, time.Second)
		if err == nil && len(fetched) > 0 && fetched[0].Err == nil {
			p.pending, p.next = fetched[0].Records, fetched[0].Next
		}
		return len(p.pending) > 0
	})
	value := p.pending[0].Value
	p.pending = p.pending[1:]
	require.NoError(p.t, validate(p.schema, value), "%s", value)
	return value
}

// game sends one command at a time to a real processor.
type game struct {
	t       *testing.T
	env     *testenv.Env
	results *topic
	sent    int
}

func (g *game) write(record []byte) {
	g.t.Helper()
	batch := stream.Batch{Topic: g.env.Namespace.Commands(), Records: []stream.Record{{Value: record}}}
	require.NoError(g.t, g.env.Kafka.Append(g.t.Context(), []stream.Batch{batch})[0].Err)
}

func (g *game) await(requestID string) (result events.Result) {
	g.t.Helper()
	for result.RequestID != requestID {
		result = events.Result{}
		require.NoError(g.t, json.Unmarshal(g.results.read(), &result))
	}
	return result
}

func (g *game) send(player string, payload commands.Payload) events.Result {
	g.t.Helper()
	g.sent++
	id := strconv.Itoa(g.sent)
	record, err := json.Marshal(commands.Command{RequestID: id, PlayerID: player, Payload: payload, Reason: "quest:1", Actor: "gm:1"})
	require.NoError(g.t, err)
	g.write(record)
	return g.await(id)
}

func (g *game) do(player string, payload commands.Payload) events.Created {
	g.t.Helper()
	result := g.send(player, payload)
	require.Nil(g.t, result.Error, payload.CommandType())
	return result.Created
}

func gold(amount int64) commands.Goods {
	return commands.Goods{Currencies: map[string]int64{"gold": amount}}
}

func item(id string, quantity int64) commands.Goods {
	return commands.Goods{Items: []commands.Item{{TemplateID: id, Quantity: quantity}}}
}

func (g *game) playAlone() {
	g.do("ann", commands.Batch{Commands: []commands.Payload{commands.Grant(gold(10_000)), commands.Grant(item("1002", 50))}})
	g.do("ann", commands.Grant(item("1003", 2)))
	g.do("ann", commands.PlayerUpdate{Level: new(10)})
	g.do("ann", commands.ItemMove{From: 0, To: 9, Quantity: 1})
	g.do("ann", commands.Consume(gold(1)))
	g.do("ann", commands.Exchange{Take: gold(1), Give: item("2001", 1)})
	g.do("ann", commands.ShopBuy{OfferID: "potion", Count: 2})
	g.do("ann", commands.ShopSell(item("1001", 1)))
	g.do("ann", commands.ItemUse{TemplateID: "1003", Count: 1})
	g.do("ann", commands.LootRoll{LootID: "chest", Count: 1})
	sword := g.do("ann", commands.Craft{RecipeID: "sword", Count: 1}).Instances[0]
	g.do("ann", commands.ItemEquip{InstanceID: sword})
	g.do("ann", commands.ItemUpgrade{InstanceID: sword})
	g.do("ann", commands.ItemWear{InstanceID: sword, Amount: 5})
	g.do("ann", commands.ItemRepair{InstanceID: sword})
	g.do("ann", commands.ItemUnequip{Slot: "weapon"})
	g.do("ann", commands.ItemLock{InstanceID: sword, Locked: true})

	for code, payload := range map[events.Code]commands.Payload{
		events.OnCooldown:        commands.ItemUse{TemplateID: "1003", Count: 1},
		events.PriceChanged:      commands.ShopBuy{OfferID: "potion", Count: 1, ExpectedPrice: new(gold(1))},
		events.InsufficientFunds: commands.Batch{Commands: []commands.Payload{commands.Consume(gold(commands.MaxAmount))}},
	} {
		assert.ErrorIs(g.t, g.send("ann", payload).Error, code)
	}
}

func (g *game) playTogether() {
	g.do("bob", commands.MailGrant{Goods: gold(500)})
	g.do("ann", commands.MailSend{To: "bob", Goods: gold(5)})
	g.do("bob", commands.MailClaim{})

	offer := commands.TradeOffer{To: "bob", Give: item("1002", 1), Want: gold(3)}
	g.do("bob", commands.TradeAccept{TradeID: g.do("ann", offer).Trades[0]})
	g.do("bob", commands.TradeCancel{TradeID: g.do("ann", offer).Trades[0]})

	listing := commands.MarketList{Goods: item("1002", 1), Currency: "gold", Price: 19}
	g.do("bob", commands.MarketBuy{OrderID: g.do("ann", listing).Orders[0]})
	g.do("ann", commands.MarketCancel{OrderID: g.do("ann", listing).Orders[0]})
	listing.Auction = true
	g.do("bob", commands.MarketBid{OrderID: g.do("ann", listing).Orders[0], Amount: 20})

	g.do("ann", commands.GuildCreate{GuildID: "g"})
	g.do("ann", commands.GuildSetMember{GuildID: "g", MemberID: "bob", Role: commands.RoleMember})
	g.do("bob", commands.GuildDeposit{GuildID: "g", Goods: gold(2)})
	g.do("ann", commands.GuildWithdraw{GuildID: "g", Goods: gold(2)})
}

func TestRealTrafficMatchesTheSchemas(t *testing.T) {
	t.Parallel()
	env := testenv.New(t, 1)
	env.Start(t, "processor")
	g := &game{t: t, env: env, results: follow(t, env, env.Namespace.Results(), "result.schema.json")}
	g.do("cat", commands.MailGrant{Goods: gold(1), ExpiresInSeconds: 1}) // for the sweeper
	g.playAlone()
	g.playTogether()

	// The scenarios hold the events of every type to the schema. This is about the way to the topic.
	played := []string{events.TypeCommandRejected}
	for _, definition := range rules.Definitions() {
		if definition.Since == format.One {
			played = append(played, definition.Event)
		}
	}
	sent, commandTypes := follow(t, env, env.Namespace.Commands(), "command.schema.json"), map[string]bool{}
	for len(commandTypes) < len(played)-1 {
		request, err := rules.Parse(sent.read())
		require.NoError(t, err)
		commandTypes[request.Type] = true
	}

	const untyped = `{"requestId":"untyped","playerId":"ann"}`
	g.write([]byte("\xff garbage"))
	follow(t, env, env.Namespace.DeadLetters(), "dead-letter.schema.json").read()
	g.write([]byte(untyped))
	assert.ErrorIs(t, g.await("untyped").Error, events.InvalidCommand)
	g.write([]byte(untyped))
	assert.True(t, g.await("untyped").Duplicate)
	g.write([]byte(`{"requestId":"untyped","playerId":"ann","type":"mail.claim"}`))
	assert.ErrorIs(t, g.await("untyped").Error, events.RequestConflict)

	published, seen := follow(t, env, env.Namespace.Events(), "event.schema.json"), map[string]bool{}
	for data := (events.Data{}); data.RequestID != "untyped"; {
		var event cloudevents.Event
		require.NoError(t, json.Unmarshal(published.read(), &event))
		require.NoError(t, event.Validate())
		require.NoError(t, event.DataAs(&data))
		assert.Equal(t, "/satchel/"+string(env.Namespace), event.Source())
		seen[event.Type()] = true
	}
	assert.ElementsMatch(t, played, slices.Collect(maps.Keys(seen)))
}
