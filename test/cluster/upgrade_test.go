package cluster

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// These need no old release. test/upgrade has those that do.

const (
	formatOneCatalog = "currencies: {gold: {}}\nitems: {potion: {maxStack: 99, sell: {currencies: {gold: 10}}}}\n"
	formatTwoCatalog = formatOneCatalog +
		"offers: {welcome: {price: {currencies: {gold: 1}}, gives: {items: [{templateId: potion, quantity: 5}]}, limitPerPlayer: 1}}\n"
)

func newFormatOneCluster(t *testing.T) *cluster {
	c := newCluster(t, testenv.New(t, 2))
	_, err := c.store.Prepare(t.Context(), store.Settings{Format: format.One, Partitions: 2, Secret: []byte("secret")})
	require.NoError(t, err)
	return c
}

func (c *cluster) requireCLI(wantExit int, phrase string, args ...string) {
	c.t.Helper()
	output, complaints, exit := c.CLI(c.t, "", args...)
	require.Equal(c.t, wantExit, exit, output+complaints)
	require.Contains(c.t, output+complaints, phrase)
}

func (c *cluster) requireFormat(want format.Format) {
	c.t.Helper()
	active, err := c.store.Format(c.t.Context())
	require.NoError(c.t, err)
	require.Equal(c.t, want, active)
}

func TestANewNamespaceStartsAtTheLatestFormat(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testenv.New(t, 1))
	c.requireCLI(0, "has no database yet", "upgrade")
	c.requireFormat(0)
	c.Start(t, "processor")
	c.requireCLI(0, "active format: 2\nlatest format: 2\nnothing to upgrade", "upgrade", "--check")
}

func TestACatalogWaitsForItsFormat(t *testing.T) {
	t.Parallel()
	c, file := newFormatOneCluster(t), filepath.Join(t.TempDir(), "catalog.yaml")
	write := func(text string) { require.NoError(t, os.WriteFile(file, []byte(text), 0o600)) }
	buy := func() events.Result {
		return c.all(client.NewCommand("p", commands.ShopBuy{OfferID: "welcome", Count: 1}))[0]
	}

	write(formatTwoCatalog)
	refused := c.Launch(t, "processor", "--catalog", file)
	require.Error(t, refused.Wait())
	assert.Contains(t, refused.Output(), "offers.welcome on line 3 needs format 2 and this namespace is at format 1: run `satchel upgrade`")
	c.requireCLI(0, "needs a namespace at format 2, first for offers.welcome on line 3", "catalog", "check", file)

	write(formatOneCatalog)
	p := c.Start(t, "processor", "--catalog", file)
	c.must("p", commands.Grant(client.Currency("gold", 5)))
	write(formatTwoCatalog)
	require.NoError(t, p.Signal(syscall.SIGHUP))
	c.awaitOutput(p, "satchel upgrade")
	require.NotNil(t, buy().Error)

	c.requireCLI(0, "nothing stands in the way", "upgrade", "--check")
	c.requireFormat(format.One)
	c.requireCLI(0, "upgraded to format 2", "upgrade")
	require.NoError(t, p.Signal(syscall.SIGHUP))
	testenv.Eventually(t, "the new offer", func() bool { return buy().Error == nil })
	c.verify()
}

func TestAnUnfinishedReplayStandsInTheWayOfAnUpgrade(t *testing.T) {
	t.Parallel()
	c := newFormatOneCluster(t)
	require.NoError(t, c.store.BeginReplay(t.Context(), []int{1}, "interrupted"))
	c.requireCLI(1, "partitions [1] are being replayed", "upgrade")
	c.requireFormat(format.One)
	c.requireCLI(0, "rebuilt", "replay", "--partition", "1")
	c.requireCLI(0, "upgraded to format 2", "upgrade")
}

func TestALostDatabaseGetsTheFormatOfItsEvents(t *testing.T) {
	t.Parallel()
	c := newFormatOneCluster(t)
	for _, want := range []format.Format{format.One, format.Two} {
		p := c.Start(t, "processor")
		c.must("p", commands.Grant(client.Currency("gold", 5)))
		stop(t, p)
		require.NoError(t, c.Drop(t.Context(), c.StateName()))

		// A processor that comes back first makes the database, and must not upgrade it unasked.
		p = c.Launch(t, "processor")
		c.awaitOutput(p, "behind the event topic")
		stop(t, p)
		c.requireCLI(0, "rebuilt", "replay", "--all")
		c.requireFormat(want)
		c.requireCLI(0, "latest format: 2", "upgrade")
	}
}
