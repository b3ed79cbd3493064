// Package dev runs a whole installation on loopback: an embedded broker, a database and the services.
package dev

import (
	"context"
	"fmt"
	"io"
	"net"
	"path/filepath"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/app/servers/embedded"
	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/log/topics"
)

// Flags are those of `satchel dev`.
type Flags struct {
	Dir          string        `default:".satchel" help:"Folder that keeps the data and the tokens."`
	Catalog      string        `placeholder:"FILE" help:"Catalog file, read again on SIGHUP. If not given, the published catalog, or the built-in example until there is one."`
	Topics       string        `placeholder:"FILE" help:"Topics file. The built-in topics.yaml if not given."`
	Store        servers.Store `enum:",mongo,postgres" default:"" placeholder:"NAME" help:"The database of a new folder: mongo (the default) or postgres. A folder remembers its own."`
	KafkaPort    uint16        `default:"9092" help:"The broker's port. 0 picks a free one."`
	MongoPort    uint16        `default:"27017" help:"MongoDB's port. 0 picks a free one."`
	PostgresPort uint16        `default:"0" help:"PostgreSQL's port. 0 picks a free one."`
	HTTP         string        `name:"http" default:"127.0.0.1:8080" help:"Address of the gateway, the console, /healthz, /readyz and /metrics."`
	InfraOnly    bool          `xor:"services" help:"Start only the broker, its topics and the database."`
	Traffic      bool          `xor:"services" help:"Let simulated players play, to fill the console."`
}

// Run serves until ctx ends. It writes a line starting "ready" to out once commands are answered.
// Of common, only the namespace and the log level count: the servers are its own.
func Run(ctx context.Context, common service.Flags, flags Flags, out io.Writer) error {
	err := run(ctx, common, flags, out)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func run(ctx context.Context, common service.Flags, flags Flags, out io.Writer) error {
	// Whatever can be refused is refused before a server starts.
	spec, err := readFiles(flags)
	if err != nil {
		return err
	}
	unlock, err := lock(ctx, flags.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	store, err := chooseStore(flags)
	if err != nil {
		return err
	}
	if err := checkPorts(ctx, flags, store); err != nil {
		return err
	}
	var listener net.Listener
	if !flags.InfraOnly {
		if listener, err = listen(ctx, flags.HTTP); err != nil {
			return err
		}
		defer func() { _ = listener.Close() }()
	}

	database, err := servers.StartDatabase(ctx, store, flags.Dir, int(flags.databasePort(store)))
	if err != nil {
		return err
	}
	defer database.Stop()
	if err := rememberStore(flags.Dir, store, database.URI); err != nil {
		return err
	}
	broker, err := embedded.Start(filepath.Join(flags.Dir, "kafka"), int(flags.KafkaPort))
	if err != nil {
		return err
	}
	defer broker.Stop()

	env, err := service.Flags{
		Brokers: []string{broker.Address}, Namespace: common.Namespace, LogLevel: common.LogLevel,
	}.WithDatabase(database.URI).Open(ctx)
	if err != nil {
		return err
	}
	defer env.Close()
	if err := applyTopics(ctx, env, spec); err != nil {
		return err
	}

	ctx, stop := whileRunning(ctx, database.Process)
	defer stop()
	ready := fmt.Sprintf("ready brokers=%s %s-uri=%s namespace=%s", broker.Address, store, database.URI, env.Namespace)
	if flags.InfraOnly {
		_, _ = fmt.Fprintln(out, ready)
		<-ctx.Done()
	} else if err := serve(ctx, env, flags, listener, ready, out); err != nil {
		return err
	}
	return context.Cause(ctx)
}

func readFiles(flags Flags) (topics.Spec, error) {
	if _, _, err := catalog.Read(flags.Catalog); err != nil {
		return topics.Spec{}, err
	}
	if flags.Topics == "" {
		return topics.Default(), nil
	}
	return topics.Load(flags.Topics)
}

func applyTopics(ctx context.Context, env *service.Env, spec topics.Spec) error {
	report, err := topics.Apply(ctx, env.Kafka, env.Namespace, spec)
	for _, outcome := range report {
		for _, difference := range outcome.Kept {
			env.Logger.Warn().Str("topic", outcome.Topic).Msg("will not change " + difference)
		}
	}
	return err
}

// whileRunning returns a context that ends with the server, which nothing would start again.
func whileRunning(ctx context.Context, server *servers.Process) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-server.Ended():
			cancel(fmt.Errorf("%s ended; see %s", filepath.Base(server.Path), server.Log))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
