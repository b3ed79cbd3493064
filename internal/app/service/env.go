package service

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/rs/zerolog"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"golang.org/x/term"

	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
)

// serverPatience is how long a call waits for a MongoDB primary, unless the URI says otherwise.
const serverPatience = 5 * time.Second

// Env is a program's connections. They are made on first use, so a command that needs one server
// works without the other.
type Env struct {
	Namespace   stream.Namespace
	Logger      zerolog.Logger
	KafkaConfig kafkalog.Config
	Kafka       *kafkalog.Client
	Mongo       *mongo.Client
	Metrics     *prometheus.Registry
	Mux         *http.ServeMux

	mu     sync.Mutex
	checks []readyCheck
}

// Open checks the flags. It does no network I/O, except to resolve a mongodb+srv URI.
func (f Flags) Open(context.Context) (*Env, error) {
	tlsConfig, tlsErr := f.tlsConfig()
	mechanism, saslErr := f.mechanism()
	uri, uriErr := f.mongoURI()
	level, levelErr := zerolog.ParseLevel(cmp.Or(f.LogLevel, "info"))
	if err := cmp.Or(f.checkNamespace(), tlsErr, saslErr, uriErr, levelErr); err != nil {
		return nil, err
	}
	database, err := mongo.Connect(options.Client().SetServerSelectionTimeout(serverPatience).ApplyURI(cmp.Or(uri, defaultMongoURI)))
	if err != nil {
		// The driver's error can quote the password.
		return nil, errors.New("--mongo-uri is not a usable MongoDB URI: check its form, its options, its files and the escaping of its password")
	}
	env := &Env{
		Namespace:   stream.Namespace(f.Namespace),
		Logger:      newLogger().Level(level),
		KafkaConfig: kafkalog.Config{Brokers: f.Brokers, TLS: tlsConfig, SASL: mechanism},
		Mongo:       database,
		Metrics:     prometheus.NewRegistry(),
		Mux:         http.NewServeMux(),
	}
	env.Kafka = kafkalog.New(env.KafkaConfig)
	env.Metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	env.routeHealth()
	return env, nil
}

// newLogger writes JSON lines, or plain ones to a terminal.
func newLogger() zerolog.Logger {
	logger := zerolog.New(os.Stderr).With().Timestamp().Logger()
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return logger.Output(zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly})
	}
	return logger
}

// StateDB holds the state and the ledger.
func (e *Env) StateDB() *mongo.Database { return e.Mongo.Database(string(e.Namespace) + "_state") }

// ViewsDB holds the built-in views.
func (e *Env) ViewsDB() *mongo.Database { return e.Mongo.Database(string(e.Namespace) + "_views") }

// Close does not wait long for a server that is down.
func (e *Env) Close() {
	e.Kafka.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = e.Mongo.Disconnect(ctx) // the server drops idle sessions by itself
}
