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
	dir      string
	store    servers.Store
	kafka    *servers.Kafka
	database database
	env      *service.Env

	processors, projectors []*program
}

// database is a replicated one of either kind.
type database interface {
	start(ctx context.Context, dir string) error
	// uri names the program to the server, so that a fault can pick its sessions.
	uri(program string) string
	awaitHealth(context.Context) error
	// kill ends whatever start got as far as starting.
	kill()
	// kinds are the faults that are its own.
	kinds() []kind
}

func newDatabase(store servers.Store) database {
	if store == servers.StorePostgres {
		return &postgresPair{}
	}
	return &mongoSet{}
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
	starting.Go(func() error { return c.database.start(ctx, c.dir) })
	if err := starting.Wait(); err != nil {
		return err
	}
	c.env, err = service.Flags{Brokers: c.kafka.Addresses, Namespace: namespace}.WithDatabase(c.database.uri("chaos")).Open(ctx)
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
	uriFile := filepath.Join(c.dir, name+"-uri")
	if err := os.WriteFile(uriFile, []byte(c.database.uri(name)), 0o600); err != nil {
		return nil, err
	}
	for i := range count {
		port, err := servers.ClaimPort(0)
		if err != nil {
			return started, err
		}
		p := &program{address: servers.Address(port)}
		p.Process = &servers.Process{
			Path: filepath.Join(bin, name), Log: filepath.Join(c.dir, fmt.Sprintf("%s-%d.log", name, i)),
			Args: []string{
				"--brokers", strings.Join(c.kafka.Addresses, ","), fmt.Sprintf("--%s-uri-file", c.store), uriFile,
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
	c.database.kill()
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
