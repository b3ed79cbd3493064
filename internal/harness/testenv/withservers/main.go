// Command withservers starts a database and a broker on loopback, runs a command with the variables
// that package testenv reads, and removes the servers afterwards.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/app/servers/embedded"
)

func main() {
	jars := flag.String("kafka-jars", "", "run Apache Kafka from this folder, and not the embedded broker")
	store := flag.String("store", "mongo", "the database to start: mongo, postgres or both")
	flag.Parse()
	if flag.NArg() == 0 || databases[*store] == nil {
		fmt.Fprintln(os.Stderr, "usage: withservers [-kafka-jars DIR] [-store mongo|postgres|both] COMMAND...")
		os.Exit(2)
	}
	if err := run(*jars, *store, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "withservers:", err)
		os.Exit(1)
	}
}

// A starter returns the variables that lead to its server.
type starter func(ctx context.Context, dir string) (variables []string, stop func(), err error)

var databases = map[string][]starter{"mongo": {startMongo}, "postgres": {startPostgres}, "both": {startMongo, startPostgres}}

func run(jars, store string, args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "satchel-servers-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	starters := append(databases[store], func(ctx context.Context, dir string) ([]string, func(), error) { return startBroker(ctx, dir, jars) })
	variables, stops := make([][]string, len(starters)), make([]func(), len(starters))
	var starting errgroup.Group
	for i, start := range starters {
		starting.Go(func() (err error) {
			variables[i], stops[i], err = start(ctx, dir)
			return err
		})
	}
	err = starting.Wait()
	for _, stop := range stops {
		if stop != nil {
			defer stop()
		}
	}
	if err != nil {
		return err
	}

	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.Env = append(append(os.Environ(), slices.Concat(variables...)...), "SATCHEL_TEST_STORE="+store)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Run()
}

func startMongo(ctx context.Context, dir string) (variables []string, stop func(), err error) {
	mongo, err := servers.StartMongo(ctx, servers.MongoConfig{
		Dir: dir, Args: []string{"--setParameter", "enableTestCommands=1", "--wiredTigerCacheSizeGB", "1"},
	})
	if err != nil {
		return nil, nil, err
	}
	return []string{"SATCHEL_TEST_MONGO_URI=" + mongo.URI}, mongo.Kill, nil
}

func startPostgres(ctx context.Context, dir string) (variables []string, stop func(), err error) {
	// Only a crash of the machine would show that fsync is off.
	postgres, err := servers.StartPostgres(ctx, servers.PostgresConfig{Dir: dir, Settings: []string{"max_connections=500", "fsync=off"}})
	if err != nil {
		return nil, nil, err
	}
	return []string{"SATCHEL_TEST_POSTGRES_URI=" + postgres.URI}, postgres.Halt, nil
}

func startBroker(ctx context.Context, dir, jars string) (variables []string, stop func(), err error) {
	if jars == "" {
		broker, err := embedded.Start("", 0)
		if err != nil {
			return nil, nil, err
		}
		return []string{"SATCHEL_TEST_BROKER_KIND=embedded", "SATCHEL_TEST_BROKERS=" + broker.Address}, broker.Stop, nil
	}
	kafka, err := servers.StartKafka(ctx, servers.KafkaConfig{Dir: dir, Jars: jars})
	if err != nil {
		return nil, nil, err
	}
	return []string{
		"SATCHEL_TEST_BROKER_KIND=apache", "SATCHEL_TEST_BROKERS=" + strings.Join(kafka.Addresses, ","), "SATCHEL_TEST_KAFKA_JARS=" + jars,
	}, kafka.Kill, nil
}
