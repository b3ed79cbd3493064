package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/log/topics"
)

const (
	namespace  = "chaos"
	partitions = 12
	replicas   = 3

	processor = "processor"
	projector = "projector"
)

// cluster is every process of a run.
type cluster struct {
	dir   string
	kafka *servers.Kafka
	mongo *servers.Mongo
	env   *service.Env

	processors, projectors []*program
}

// program is one of Satchel's services.
type program struct {
	*servers.Process
	address string
}

func (c *cluster) start(ctx context.Context, bin, jars string) (err error) {
	var starting errgroup.Group
	starting.Go(func() (err error) {
		// A killed broker reads its open segments again, so small ones bring it back sooner.
		properties := map[string]string{"min.insync.replicas": "2", "log.segment.bytes": "8388608"}
		c.kafka, err = servers.StartKafka(ctx, servers.KafkaConfig{Dir: c.dir, Jars: jars, Brokers: replicas, Properties: properties})
		return err
	})
	starting.Go(func() (err error) {
		args := []string{
			"--setParameter", "enableTestCommands=1", "--wiredTigerCacheSizeGB", "1.5", "--oplogSize", "2048", "--slowms", "5000",
			// The members share one machine, where processor time is scarcer than disk or network.
			"--networkMessageCompressors", "disabled", "--wiredTigerJournalCompressor", "none", "--wiredTigerCollectionBlockCompressor", "none",
		}
		c.mongo, err = servers.StartMongo(ctx, servers.MongoConfig{Dir: c.dir, Members: replicas, Args: args})
		return err
	})
	if err := starting.Wait(); err != nil {
		return err
	}
	c.env, err = service.Flags{Brokers: c.kafka.Addresses, MongoURI: c.mongo.URI, Namespace: namespace}.Open(ctx)
	if err != nil {
		return err
	}
	if _, err := topics.Apply(ctx, c.env.Kafka, namespace, topics.Default().WithPartitions(partitions)); err != nil {
		return err
	}
	if c.processors, err = c.launch(bin, processor, 3); err != nil {
		return err
	}
	if c.projectors, err = c.launch(bin, projector, 2); err != nil {
		return err
	}
	return c.awaitHealth(ctx)
}

// launch returns what it started, even with an error.
func (c *cluster) launch(bin, name string, count int) (started []*program, err error) {
	for i := range count {
		port, err := servers.ClaimPort(0)
		if err != nil {
			return started, err
		}
		p := &program{address: servers.Address(port)}
		p.Process = &servers.Process{
			Path: filepath.Join(bin, name), Log: filepath.Join(c.dir, fmt.Sprintf("%s-%d.log", name, i)),
			// Fail points tell the programs apart by appName.
			Args: []string{
				"--brokers", strings.Join(c.kafka.Addresses, ","), "--mongo-uri", c.mongo.URI + "&appName=" + name,
				"--namespace", namespace, "--http", p.address,
			},
		}
		if err := p.Start(); err != nil {
			return started, err
		}
		started = append(started, p)
	}
	return started, nil
}

func (c *cluster) programs() []*program { return slices.Concat(c.processors, c.projectors) }

// kill ends whatever start got as far as starting.
func (c *cluster) kill() {
	if c.env != nil {
		c.env.Close()
	}
	for _, p := range c.programs() {
		p.Kill()
	}
	if c.kafka != nil {
		c.kafka.Kill()
	}
	if c.mongo != nil {
		c.mongo.Kill()
	}
}

// nameOf is a process's name in the output, which is also that of its log.
func nameOf(p *servers.Process) string { return strings.TrimSuffix(filepath.Base(p.Log), ".log") }

// removeData leaves the logs, and frees the gigabytes that the servers stored.
func removeData(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
