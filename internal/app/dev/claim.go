package dev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/clock"
)

// briefly retries a claim, since a run that was just killed takes a moment to let go.
func briefly(ctx context.Context, claim func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for {
		if err := claim(); err == nil || (clock.System{}).Sleep(ctx, 50*time.Millisecond) != nil {
			return err
		}
	}
}

// lock makes dir and keeps other runs out of it. The system drops the lock if the process is killed.
func lock(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("--dir: %w", err)
	}
	file, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("--dir: %w", err)
	}
	unlock = func() { _ = file.Close() }
	err = briefly(ctx, func() error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) })
	if err == nil {
		return unlock, nil
	}
	unlock()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fmt.Errorf("another satchel dev is using %s: stop it, or choose another --dir", dir)
	}
	return nil, fmt.Errorf("--dir: locking %s: %w", dir, err)
}

func checkPorts(ctx context.Context, flags Flags, store servers.Store) error {
	databaseFlag, databasePort := fmt.Sprintf("--%s-port", store), flags.databasePort(store)
	if flags.KafkaPort != 0 && flags.KafkaPort == databasePort {
		return fmt.Errorf("--kafka-port and %s must differ", databaseFlag)
	}
	check := func(flag string, port uint16) error {
		if _, err := servers.ClaimPort(int(port)); err != nil {
			return fmt.Errorf("%w; choose another with %s", err, flag)
		}
		return nil
	}
	return briefly(ctx, func() error {
		return cmp.Or(check("--kafka-port", flags.KafkaPort), check(databaseFlag, databasePort))
	})
}

// listen takes an address with no host, such as ":8080", to mean loopback.
func listen(ctx context.Context, address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("--http: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another with --http", err)
	}
	return listener, nil
}
