// Package testenv gives each test a namespace of its own on the real servers that `make test` starts.
package testenv

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/log/topics"
)

// patience bounds every wait. It is long because it says nothing about speed.
const patience = 2 * time.Minute

// Env is a fresh namespace with its topics.
type Env struct {
	*service.Env
	// Brokers is as the --brokers flag takes it.
	Brokers  string
	MongoURI string
}

func server(t testing.TB, variable string) string {
	t.Helper()
	address := os.Getenv(variable)
	if address == "" {
		t.Fatalf("%s is not set: run `make test`, which starts the servers", variable)
	}
	return address
}

// MongoURI is the shared MongoDB.
func MongoURI(t testing.TB) string { return server(t, "SATCHEL_TEST_MONGO_URI") }

// Brokers is the shared Kafka.
func Brokers(t testing.TB) string { return server(t, "SATCHEL_TEST_BROKERS") }

// ApacheKafka reports whether the shared Kafka is Apache's, and not the embedded broker.
func ApacheKafka() bool { return os.Getenv("SATCHEL_TEST_BROKER_KIND") == "apache" }

func open(t testing.TB, brokers, mongoURI string) *Env {
	t.Helper()
	flags := service.Flags{Brokers: strings.Split(brokers, ","), MongoURI: mongoURI, Namespace: "t" + strings.ToLower(rand.Text()[:12]), LogLevel: "warn"}
	env, err := flags.Open(t.Context())
	require.NoError(t, err)
	t.Cleanup(env.Close)
	return &Env{env, brokers, mongoURI}
}

// cleanUp tidies a shared server. A test's own server may be gone by then, so errors are no failure.
func cleanUp(t testing.TB, work func(context.Context) error) {
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		if err := work(ctx); err != nil {
			t.Logf("cleaning up: %v", err)
		}
	})
}

// Mongo returns a fresh database.
func Mongo(t testing.TB) *mongo.Database {
	t.Helper()
	db := open(t, "", MongoURI(t)).StateDB()
	cleanUp(t, db.Drop)
	return db
}

// New makes a namespace on the shared servers.
func New(t testing.TB, partitions int) *Env {
	t.Helper()
	return NewOn(t, Brokers(t), MongoURI(t), partitions)
}

// NewOn makes a namespace on the servers given.
func NewOn(t testing.TB, brokers, mongoURI string, partitions int) *Env {
	t.Helper()
	e := open(t, brokers, mongoURI)
	_, err := topics.Apply(t.Context(), e.Kafka, e.Namespace, topics.Default().WithPartitions(partitions))
	require.NoError(t, err)
	cleanUp(t, e.StateDB().Drop)
	cleanUp(t, e.ViewsDB().Drop)
	cleanUp(t, func(ctx context.Context) error {
		return e.Kafka.DeleteTopics(ctx, e.Namespace.Commands(), e.Namespace.Events(), e.Namespace.Results(), e.Namespace.DeadLetters())
	})
	return e
}

// Eventually waits for a condition, on the test's own goroutine.
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 10 * time.Millisecond; !cond(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}
