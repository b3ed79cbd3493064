package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

func TestAMongoDBThatIsNoReplicaSetIsNamed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mongo, err := servers.StartMongo(t.Context(), servers.MongoConfig{Dir: dir, Standalone: true})
	require.NoError(t, err)
	t.Cleanup(mongo.Kill)
	p := testenv.NewOn(t, testenv.Brokers(t), mongo.URI, 1).Launch(t, "processor")
	require.Error(t, p.Wait())
	assert.Contains(t, p.Output(), "not a replica set")

	mongo.Stop()
	mongo, err = servers.StartMongo(t.Context(), servers.MongoConfig{Dir: dir})
	require.NoError(t, err)
	t.Cleanup(mongo.Kill)
	c := newCluster(t, testenv.NewOn(t, testenv.Brokers(t), mongo.URI, 1))
	c.Start(t, "processor")
	c.must("p", commands.Grant(gold(1)))
}

func TestALongTransactionLifetimeOnMongoIsWarnedOf(t *testing.T) {
	t.Parallel()
	mongo, err := servers.StartMongo(t.Context(), servers.MongoConfig{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(mongo.Kill)
	require.NoError(t, mongo.Members[0].Run(t.Context(), bson.D{{Key: "setParameter", Value: 1}, {Key: "transactionLifetimeLimitSeconds", Value: 60}}).Err())
	c := newCluster(t, testenv.NewOn(t, testenv.Brokers(t), mongo.URI, 1))
	c.awaitOutput(c.Launch(t, "processor"), "transactionLifetimeLimitSeconds")
}

func TestSIGHUPReloadsAGoodCatalogAndKeepsItThroughABadOne(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "catalog.yaml")
	write := func(price string) []byte {
		text := []byte("currencies: {$x: {}, a.b: {}, a..b: {}}\n" +
			"offers: {swap: {price: {currencies: {$x: " + price + "}}, gives: {currencies: {a.b: 1, a..b: 2}}}}\n")
		require.NoError(t, os.WriteFile(file, text, 0o600))
		return text
	}
	c := newCluster(t, testenv.New(t, 1))
	first := write("10")
	p := c.Start(t, "processor", "--catalog", file)
	c.must("p", commands.Grant(client.Currency("$x", 1000)))
	buy := func() int64 { return c.must("p", commands.ShopBuy{OfferID: "swap", Count: 1}).Postings[0].Amount }
	assert.EqualValues(t, 10, buy())

	second := write("7")
	require.NoError(t, p.Signal(syscall.SIGHUP))
	testenv.Eventually(t, "the new price", func() bool { return buy() == 7 })

	write("-1")
	require.NoError(t, p.Signal(syscall.SIGHUP))
	c.awaitOutput(p, "the old one stays in use")
	assert.EqualValues(t, 7, buy())

	var stored [][]byte
	require.NoError(t, c.store.EachCatalog(t.Context(), func(text []byte) { stored = append(stored, slices.Clone(text)) }))
	assert.Equal(t, [][]byte{first, second}, stored)
	c.verify()

	refused := c.Launch(t, "processor", "--catalog", file)
	require.Error(t, refused.Wait())
	assert.Contains(t, refused.Output(), "catalog.yaml:2")
}
