package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// Address is a port on loopback.
func Address(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

var handedOut sync.Map

// ClaimPort checks that a port is free, or finds a free one if it is 0. It looks below the range
// that systems use for outgoing connections, which could take the port while its server restarts.
func ClaimPort(port int) (int, error) {
	if port != 0 {
		return port, checkFree(port)
	}
	var err error
	for range 100 {
		port = 10_000 + rand.IntN(20_000)
		if _, taken := handedOut.LoadOrStore(port, true); !taken {
			if err = checkFree(port); err == nil {
				return port, nil
			}
		}
	}
	return 0, fmt.Errorf("found no free port: %w", err)
}

func checkFree(port int) error {
	return withoutForks(func() error {
		listener, err := net.Listen("tcp", Address(port))
		if err != nil {
			return fmt.Errorf("port %d is not free: %w", port, err)
		}
		return listener.Close()
	})
}
