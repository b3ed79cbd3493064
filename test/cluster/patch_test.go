package cluster

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func TestAPastCatalogKeepsGoodsBound(t *testing.T) {
	t.Parallel()
	c, file := newCluster(t, testenv.New(t, 1)), filepath.Join(t.TempDir(), "catalog.yaml")
	write := func(text string) { require.NoError(t, os.WriteFile(file, []byte(text), 0o600)) }
	reload := func(p *testenv.Process, currency, more string) {
		write("currencies: {" + currency + ": {}" + more + "}")
		require.NoError(t, p.Signal(syscall.SIGHUP))
		testenv.Eventually(t, "the new catalog", func() bool {
			return c.all(commands.Command{RequestID: rand.Text(), PlayerID: "other", Payload: commands.Grant(client.Currency(currency, 1))})[0].Error == nil
		})
	}
	requireBound := func() {
		send := commands.Command{RequestID: rand.Text(), PlayerID: "p", Payload: commands.MailSend{To: "other", Goods: client.Currency("token", 1)}}
		require.ErrorIs(t, c.all(send)[0].Error, events.ItemBound)
	}

	// The player gets the token before it is bound, so only the catalogs know.
	write("currencies: {token: {}}")
	p := c.Start(t, "processor", "--catalog", file)
	c.must("p", commands.Grant(client.Currency("token", 1)))
	reload(p, "gold", ", token: {bound: true}")
	reload(p, "gem", "")
	requireBound()

	stop(t, p)
	p = c.Start(t, "processor", "--catalog", file)
	requireBound()
	reload(p, "ruby", "")
	requireBound()
}
