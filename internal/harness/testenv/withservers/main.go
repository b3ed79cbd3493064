// Command withservers starts a mongod and a broker on loopback, runs a command with the variables
// that package testenv reads, and removes both servers afterwards.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/app/servers/embedded"
)

func main() {
	jars := flag.String("kafka-jars", "", "run Apache Kafka from this folder, and not the embedded broker")
	flag.Parse()
	if flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: withservers [-kafka-jars DIR] COMMAND...")
		os.Exit(2)
	}
	if err := run(*jars, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "withservers:", err)
		os.Exit(1)
	}
}

func run(jars string, args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "satchel-servers-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	var mongo *servers.Mongo
	var starting errgroup.Group
	starting.Go(func() (err error) {
		mongo, err = servers.StartMongo(ctx, servers.MongoConfig{
			Dir: dir, Args: []string{"--setParameter", "enableTestCommands=1", "--wiredTigerCacheSizeGB", "1"},
		})
		return err
	})
	variables, stopBroker, err := startBroker(ctx, dir, jars)
	if err == nil {
		defer stopBroker()
	}
	if err := starting.Wait(); err != nil {
		return err
	}
	defer mongo.Kill()
	if err != nil {
		return err
	}

	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.Env = append(append(os.Environ(), variables...), "SATCHEL_TEST_MONGO_URI="+mongo.URI)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Run()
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
