package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime/pprof"
	"strings"

	"github.com/satchel/satchel/internal/app/processord"
	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/harness/bench"
	"github.com/satchel/satchel/internal/log/stream"
)

type benchCommand struct {
	Measures   []string `default:"purchases,hot,mix,single,latency,replay,growth,memory" enum:"purchases,hot,mix,single,latency,replay,growth,memory" help:"What to measure."`
	Scale      float64  `default:"1" help:"Multiplies every count and duration."`
	Rounds     int      `default:"3" help:"Rounds to take the median of."`
	Partitions int      `default:"32" help:"Partitions of each namespace that it makes."`
	KafkaJars  string   `placeholder:"DIR" help:"Start Apache Kafka from these jars, and mongod, in place of using --brokers and --mongo-uri."`
	CPUProfile string   `name:"cpu-profile" placeholder:"FILE" help:"Write a Go CPU profile of the run."`
	JSON       bool     `name:"json" help:"Print JSON."`

	Tuning processord.Tuning `embed:""`
}

func (c benchCommand) Run(ctx context.Context, env *service.Env, common service.Flags) error {
	flags := processord.Defaults()
	flags.Tuning = c.Tuning
	if namespace := os.Getenv(bench.ChildNamespace); namespace != "" {
		env.Namespace, flags.Catalog = stream.Namespace(namespace), os.Getenv(bench.ChildCatalog)
		return processord.Serve(ctx, env, flags)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := append(append([]string{self}, os.Args[1:]...), "--log-level=warn")
	if c.KafkaJars != "" {
		stop, err := c.startServers(ctx, &common)
		if err != nil {
			return err
		}
		defer stop()
		child = append(child, "--brokers="+strings.Join(common.Brokers, ","), "--mongo-uri="+common.MongoURI)
	}
	if c.CPUProfile != "" {
		file, err := os.Create(c.CPUProfile)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	report, err := bench.Run(ctx, bench.Config{
		Servers: common, Measures: c.Measures, Scale: c.Scale, Rounds: c.Rounds, Partitions: c.Partitions,
		Processor: flags, Child: child, Progress: func(step string) { fmt.Fprintln(os.Stderr, step) },
	})
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(report)
	}
	return report.Print(os.Stdout)
}

func (c benchCommand) startServers(ctx context.Context, common *service.Flags) (stop func(), err error) {
	dir, err := os.MkdirTemp("", "satchel-bench")
	if err != nil {
		return nil, err
	}
	remove := func() { _ = os.RemoveAll(dir) }
	mongo, err := servers.StartMongo(ctx, servers.MongoConfig{Dir: dir})
	if err != nil {
		remove()
		return nil, err
	}
	kafka, err := servers.StartKafka(ctx, servers.KafkaConfig{Dir: dir, Jars: c.KafkaJars})
	if err != nil {
		mongo.Kill()
		remove()
		return nil, err
	}
	*common = service.Flags{Brokers: kafka.Addresses, MongoURI: mongo.URI}
	return func() {
		kafka.Kill()
		mongo.Kill()
		remove()
	}, nil
}
