// Package embedded runs a Kafka-compatible broker inside the process, so that `satchel dev` and
// the tests need no JVM. No service may import it.
package embedded

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/satchel/satchel/internal/app/servers"
)

// Broker is a running broker.
type Broker struct {
	Address string
	cluster *kfake.Cluster
}

// Start listens on loopback, on a free port if port is 0. It keeps its data in dir, or in memory
// if that is empty.
func Start(dir string, port int) (*Broker, error) {
	port, err := servers.ClaimPort(port)
	if err != nil {
		return nil, fmt.Errorf("the broker: %w", err)
	}
	options := []kfake.Opt{kfake.Ports(port), kfake.GroupMinSessionTimeout(500 * time.Millisecond)}
	if dir != "" {
		options = append(options, kfake.DataDir(dir))
	}
	cluster, err := kfake.NewCluster(options...)
	if err != nil {
		return nil, fmt.Errorf("the broker: %w", err)
	}
	return &Broker{servers.Address(port), cluster}, nil
}

// Stop closes the broker.
func (b *Broker) Stop() { b.cluster.Close() }
