package cluster

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// liveGame is run by staff through `satchel`.
type liveGame struct {
	*rig.Rig
	t       *testing.T
	gateway *client.Gateway
}

// satchel returns what a command that exits so wrote, on both streams.
func (g liveGame) satchel(exit int, args ...string) string {
	g.t.Helper()
	stdout, stderr, code := g.CLI(g.t, "", args...)
	require.Equal(g.t, exit, code, "%s%s", stdout, stderr)
	return stdout + stderr
}

// catalogAt saves the built-in catalog with another price for the potion, and more replacements.
func (g liveGame) catalogAt(price int, more ...string) string {
	_, text, err := catalog.Read("")
	require.NoError(g.t, err)
	path := filepath.Join(g.t.TempDir(), "catalog.yaml")
	edited := strings.NewReplacer(append(more, "{gold: 30}", fmt.Sprintf("{gold: %d}", price))...).Replace(string(text))
	require.NoError(g.t, os.WriteFile(path, []byte(edited), 0o600))
	return path
}

func (g liveGame) potion() client.Offer {
	offers, err := g.gateway.Offers(g.t.Context(), "ann")
	require.NoError(g.t, err)
	return offers[slices.IndexFunc(offers, func(o client.Offer) bool { return o.OfferID == "potion" })]
}

// requirePrice waits for nothing: a change holds once `satchel` has returned.
func (g liveGame) requirePrice(price int64) {
	g.t.Helper()
	for partition := range g.Partitions {
		g.Apply(g.t, g.Player("ann", partition), commands.Batch{Commands: []commands.Payload{
			commands.Grant(gold(price)), commands.ShopBuy{OfferID: "potion", Count: 1, ExpectedPrice: new(gold(price))},
		}})
	}
	testenv.Eventually(g.t, "the gateway's price", func() bool { return g.potion().Price.Currencies["gold"] == price })
}

func (g liveGame) rejection(payload commands.Payload) events.Code {
	if e := g.Send(g.t, client.NewCommand("ann", payload)).Error; e != nil {
		return e.Code
	}
	return ""
}

func (g liveGame) statuses() (newestFirst []string) {
	stdout, stderr, _ := g.CLI(g.t, "", "catalog", "list", "--json")
	var versions []liveops.Version
	require.NoError(g.t, json.Unmarshal([]byte(stdout), &versions), stderr)
	for _, v := range versions {
		newestFirst = append(newestFirst, v.Status)
	}
	return newestFirst
}

func (g liveGame) stop(p *testenv.Process) {
	require.NoError(g.t, p.Signal(syscall.SIGTERM))
	require.NoError(g.t, p.Wait())
}

func TestStaffPublishCatalogsAndSwitchThingsOff(t *testing.T) {
	t.Parallel()
	g := liveGame{Rig: rig.New(t, 2), t: t}
	processor := g.Start(t, "processor", "--catalog", g.catalogAt(31))
	projector := g.Start(t, "projector")
	var err error
	g.gateway, err = client.NewGateway(client.GatewayConfig{URL: g.Start(t, "gateway", "--read-token", "a-token-for-reading").URL, Token: "a-token-for-reading"})
	require.NoError(t, err)
	g.Apply(t, "ann", commands.Grant(client.Items("1003", 7)))

	t.Log("a processor with a file keeps to it")
	require.Contains(t, g.satchel(1, "catalog", "publish", g.catalogAt(-1)), "the catalog is not valid")
	withToken := []string{"  1003: {", "  token: {bound: true}\n  # {"}
	said := g.satchel(0, "catalog", "publish", g.catalogAt(45, withToken...), "--actor", "gm:7", "--reason", "patch 1.2")
	for _, want := range []string{"offers.potion.price: 31 gold → 45 gold", "item:1003: players hold 7", "keeps to its file", "Version 2 ("} {
		require.Contains(t, said, want)
	}
	require.Regexp(t, `2 +\w{16} +in force .* gm:7 +patch 1.2`, g.satchel(0, "catalog", "list"))
	g.requirePrice(31)
	g.stop(projector)

	t.Log("one without follows")
	g.stop(processor)
	processor = g.Start(t, "processor")
	g.requirePrice(45)
	g.Apply(t, "ann", commands.Grant(client.Items("token", 1)))
	// This one takes several parts, whose ends fall inside characters.
	long := append([]string{"bag:", strings.Repeat(`# "물약" \`+"\n", 40_000) + "bag:"}, withToken...)
	require.NotContains(t, g.satchel(0, "catalog", "publish", g.catalogAt(11, long...)), "keeps to its file")
	g.requirePrice(11)

	t.Log("switches")
	require.Contains(t, g.satchel(1, "switch", "off", "--loot", "chest", "--offer", "potoin"), `no offer "potoin"`)
	require.Regexp(t, `asset +currency:gold .*\noffer +potion .* cli:\S+ +satchel switch off\n$`, g.satchel(0, "switch", "off", "--offer", "potion", "--asset", "gold"))
	require.Equal(t, events.Disabled, g.rejection(commands.ShopBuy{OfferID: "potion", Count: 1}))
	require.True(t, g.potion().Disabled)
	served, err := g.gateway.Catalog(t.Context(), "")
	require.NoError(t, err)
	require.Equal(t, []bool{true, false}, []bool{served.Offers[0].Disabled, served.Offers[1].Disabled})
	_, metrics := processor.Get("/metrics")
	require.Contains(t, metrics, `satchel_switches_off{kind="offer"} 1`)
	g.satchel(0, "switch", "on", "--offer", "potion")

	t.Log("the events hold the texts, the schedule and the switches")
	tomorrow := time.Now().Add(24 * time.Hour).Format(time.RFC3339)
	g.satchel(0, "catalog", "publish", g.catalogAt(50, withToken...), "--at", tomorrow)
	g.stop(processor)
	g.Restore(t, nil)
	g.satchel(0, "replay", "--all")
	g.Start(t, "processor")
	require.Equal(t, []string{"scheduled", "in force", "replaced", "replaced"}, g.statuses())
	g.requirePrice(11)
	require.Equal(t, events.Disabled, g.rejection(commands.MailSend{To: "bob", Goods: gold(1), ExpiresInSeconds: 60}))

	t.Log("each rollback goes further back, as far as the file")
	require.Contains(t, g.satchel(0, "catalog", "rollback"), "version 4 is still scheduled")
	g.requirePrice(45)
	require.Contains(t, g.satchel(0, "catalog", "diff"), "31 gold → 45 gold")
	require.Contains(t, g.satchel(0, "catalog", "rollback"), "item:token: players may hold some")
	g.requirePrice(31)
	require.Equal(t, events.ItemBound, g.rejection(commands.MailSend{To: "bob", Goods: client.Items("token", 1), ExpiresInSeconds: 60}))
	require.Contains(t, g.satchel(1, "catalog", "rollback"), "no version of the catalog came before")

	t.Log("a scheduled catalog starts by itself")
	g.satchel(0, "catalog", "cancel")
	g.satchel(0, "catalog", "publish", g.catalogAt(60), "--at", time.Now().Add(2*time.Second).Format(time.RFC3339Nano))
	testenv.Eventually(t, "the scheduled price", func() bool {
		return g.rejection(commands.ShopBuy{OfferID: "potion", Count: 1, ExpectedPrice: new(gold(60))}) != events.PriceChanged
	})
	require.Equal(t, []string{"in force", "cancelled", "replaced", "replaced", "replaced"}, g.statuses())
	require.NoError(t, g.Verify(t).Err())
}

func TestAFormatOneNamespaceIsToldToUpgrade(t *testing.T) {
	t.Parallel()
	g := liveGame{Rig: rig.New(t, 1), t: t}
	_, err := g.Store.Prepare(t.Context(), store.Settings{Format: format.One, Partitions: 1, Secret: []byte("secret")})
	require.NoError(t, err)
	for _, args := range [][]string{{"catalog", "publish", g.catalogAt(11)}, {"catalog", "rollback"}, {"switch", "off", "--offer", "potion"}} {
		require.Contains(t, g.satchel(1, args...), "run `satchel upgrade`")
	}
}
