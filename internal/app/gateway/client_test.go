package gateway_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// tap holds the Go client to the gateway: it keeps the last response that the client got.
type tap struct {
	t           *testing.T
	description struct {
		Paths map[string]struct {
			Get struct{ Responses map[string]described }
		}
		Components struct{ Schemas map[string]*schema }
	}
	path string
	body []byte
}

type described struct {
	Content map[string]struct{ Schema *schema }
}

type schema struct {
	Ref                  string `json:"$ref"`
	Properties           map[string]*schema
	Items                *schema
	AdditionalProperties json.RawMessage
}

func newTap(t *testing.T, r *rig) (*tap, *client.Gateway) {
	tap := &tap{t: t}
	require.NoError(t, json.Unmarshal(r.raw(t, http.MethodGet, "/openapi.json", "", "").body, &tap.description))
	reads, err := client.NewGateway(client.GatewayConfig{URL: r.gateway.URL + "/", Token: readToken + "\r\n", HTTPClient: &http.Client{Transport: tap}})
	require.NoError(t, err)
	return tap, reads
}

func (p *tap) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	p.path = request.URL.Path
	p.body, err = io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(p.body))
	return response, err
}

// whole requires that a value holds all of the last response, and that its type has just the
// fields that the route describes, even those that this response lacks.
func (p *tap) whole(value any, err error) {
	p.t.Helper()
	require.NoError(p.t, err)
	text, err := json.Marshal(value)
	require.NoError(p.t, err)
	require.JSONEq(p.t, string(p.body), string(text))
	require.NotContains(p.t, string(text), `"items":[]`, "an empty list proves little")
	for route, methods := range p.description.Paths {
		if placeholder.ReplaceAllString(route, "-") == p.path {
			p.sameFields(route, methods.Get.Responses["200"].Content["application/json"].Schema, reflect.TypeOf(value))
			return
		}
	}
	p.t.Fatalf("%s is not described", p.path)
}

func (p *tap) sameFields(at string, s *schema, kind reflect.Type) {
	if name, ok := strings.CutPrefix(s.Ref, "#/components/schemas/"); ok {
		s = p.description.Components.Schemas[name]
	}
	switch {
	case kind.Kind() == reflect.Pointer:
		p.sameFields(at, s, kind.Elem())
	case s.Items != nil:
		p.sameFields(at+"[]", s.Items, kind.Elem())
	case kind.Kind() == reflect.Map:
		var value schema
		require.NoError(p.t, json.Unmarshal(s.AdditionalProperties, &value), at)
		p.sameFields(at+"{}", &value, kind.Elem())
	case s.Properties != nil:
		fields := map[string]reflect.Type{}
		for _, field := range reflect.VisibleFields(kind) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				fields[name] = field.Type
			}
		}
		require.Equal(p.t, slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(maps.Keys(fields)), "the fields of %v, at %s", kind, at)
		for name, field := range fields {
			p.sameFields(at+"."+name, s.Properties[name], field)
		}
	}
}

func checkClient(t *testing.T, r *rig, sold sale) {
	tap, reads := newTap(t, r)
	ctx, first := t.Context(), client.Paging{}
	const player, gifts = "reader", 55
	stock := client.Batch(player, commands.Grant(gold(1000)), grantItems(sword(33, 2), sword(1, 0)), commands.GuildCreate{GuildID: "readers"})
	stock.OnceKey, stock.Reason, stock.Actor = "store/1", "welcome", "gm:1"
	swords := decode[events.Result](t, r.post(t, stock)).Created.Instances
	made := r.do(t, player, append(slices.Repeat([]commands.Payload{commands.MailSend{To: "pal", Goods: gold(1)}}, gifts),
		commands.TradeOffer{To: "pal", Give: gold(1), Want: gold(2)}, commands.MarketList{Goods: gear(swords[0]), Currency: "gold", Price: 77},
	)...).Created
	r.settle(t)

	tap.whole(reads.Lobby(ctx, player))
	tap.whole(reads.Bag(ctx, player, 0))
	tap.whole(reads.Instances(player, client.InstanceFilter{Location: "bag", TemplateID: "3001"}).Page(ctx, first))
	tap.whole(reads.Instance(ctx, sold.sword))
	tap.whole(reads.Answer(ctx, player, stock.RequestID))
	tap.whole(reads.OnceKey(ctx, stock.OnceKey))
	tap.whole(reads.OpenMail(player, client.Sender).Page(ctx, first))
	tap.whole(reads.OpenTrades("pal", client.Recipient).Page(ctx, first))
	tap.whole(reads.OpenOrders(player, client.Seller).Page(ctx, first))
	tap.whole(reads.Mail(ctx, made.Mail[0]))
	tap.whole(reads.Trade(ctx, made.Trades[0]))
	tap.whole(reads.Order(ctx, sold.order))
	tap.whole(reads.Market(client.MarketFilter{
		Sort: "unitPrice", MinCurrentPrice: 1, MaxCurrentPrice: 1000, MinUnitPrice: new(0.5), MaxUnitPrice: new(1000.0),
		Currency: "gold", MinPrice: 77, MaxPrice: 77, Auction: new(false), TemplateID: "3001", MinUpgradeLevel: 2, Stat: "attack", MinValue: new(0.0), MaxValue: new(1e21),
	}).Page(ctx, first))
	tap.whole(reads.Guild(ctx, "readers"))
	tap.whole(reads.Vault(ctx, "readers"))
	tap.whole(reads.Memberships(player).Page(ctx, first))
	offers, err := reads.Offers(ctx, player)
	tap.whole(client.Page[client.Offer]{Items: offers}, err)
	counters, err := reads.Counters(ctx, player)
	tap.whole(client.Page[client.Counter]{Items: counters}, err)
	tap.whole(reads.Catalog(ctx, "ko"))
	tap.whole(reads.Provenance(sold.sword).Page(ctx, first))
	tap.whole(reads.History(player, client.HistoryFilter{
		Asset: "currency:gold", Type: "batch", Reason: "welcome", Actor: "gm:1", From: time.Now().Add(-time.Hour), To: time.Now().Add(time.Hour),
	}).Page(ctx, first))

	var inbox []string
	for mail, err := range reads.OpenMail("pal", client.Recipient).All(ctx) {
		require.NoError(t, err)
		inbox = append(inbox, mail.ID)
	}
	require.Equal(t, made.Mail, inbox, "more than a page")
	for _, id := range oddIDs {
		lobby, err := reads.Lobby(ctx, id)
		require.NoError(t, err)
		require.Equal(t, id, lobby.PlayerID)
	}

	_, err = reads.OnceKey(ctx, "unspent")
	require.ErrorIs(t, err, client.ErrNotFound)
	_, err = reads.Lobby(ctx, "")
	require.ErrorIs(t, err, client.ErrBadQuery)
	_, err = reads.Market(client.MarketFilter{}).Page(ctx, client.Paging{Limit: 201})
	require.ErrorIs(t, err, client.ErrBadQuery)
	require.ErrorContains(t, err, "query.limit")
	for config, want := range map[client.GatewayConfig]error{
		{URL: r.gateway.URL, Token: writeToken}: client.ErrUnauthorized,
		{URL: r.gateway.URL, Token: "stale"}:    client.ErrUnauthorized,
		// Neither of these 404s says that the key is unspent.
		{URL: r.gateway.URL + "/v1", Token: readToken}:  nil,
		{URL: r.gateway.URL + "/api", Token: readToken}: nil,
	} {
		wrong, err := client.NewGateway(config)
		require.NoError(t, err)
		_, err = wrong.OnceKey(ctx, stock.OnceKey)
		require.ErrorAs(t, err, new(*client.GatewayError))
		require.Equal(t, want, errors.Unwrap(err), config)
	}
}
