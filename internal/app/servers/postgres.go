package servers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// PostgresConfig describes a PostgreSQL server.
type PostgresConfig struct {
	Dir string
	// Port is a free one if zero.
	Port int
	// Settings are added to the server's, each as name=value.
	Settings []string
}

// Postgres is a running server.
type Postgres struct {
	*Process
	Address string
	// URI logs in as the superuser. That user can run programs, so even on loopback it has a password.
	URI string

	config         PostgresConfig
	data, password string
}

// StartPostgres returns when the server takes connections. It takes up the data that Dir already holds.
func StartPostgres(ctx context.Context, config PostgresConfig) (*Postgres, error) {
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return nil, err
	}
	passwordFile := filepath.Join(dir, "postgres-password")
	password, err := os.ReadFile(passwordFile)
	if errors.Is(err, fs.ErrNotExist) {
		password = []byte(rand.Text())
		err = os.WriteFile(passwordFile, password, 0o600)
	}
	if err != nil {
		return nil, err
	}
	p, err := newPostgres(ctx, config, filepath.Join(dir, "postgres"), string(password))
	if err != nil {
		return nil, err
	}
	plain := []string{"--username=satchel", "--pwfile=" + passwordFile, "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"}
	// Text sorts by a language's rules, as on most servers, and not by its bytes.
	if err = p.fill(ctx, "initdb", append(plain, "--locale-provider=icu", "--icu-locale=en-US")...); err != nil {
		err = p.fill(ctx, "initdb", plain...) // some builds have no ICU, such as conda-forge's 16
	}
	if err != nil {
		return nil, err
	}
	return p, p.Resume(ctx)
}

func newPostgres(ctx context.Context, config PostgresConfig, data, password string) (*Postgres, error) {
	bin, err := findPostgres(ctx, data)
	if err != nil {
		return nil, err
	}
	port, err := ClaimPort(config.Port)
	if err != nil {
		return nil, fmt.Errorf("PostgreSQL: %w", err)
	}
	args := []string{"-D", data, "-h", "127.0.0.1", "-p", strconv.Itoa(port), "-k", ""}
	// With mmap, a server that is killed leaves nothing in /dev/shm.
	for _, setting := range append([]string{"dynamic_shared_memory_type=mmap"}, config.Settings...) {
		args = append(args, "-c", setting)
	}
	p := &Postgres{Address: Address(port), config: config, data: data, password: password, Process: &Process{
		Path: filepath.Join(bin, "postgres"), Args: args, Log: data + ".log",
		// SIGTERM would wait for every client, and SIGKILL would leave the lock file behind.
		user: postgresUser(data), stopSignal: syscall.SIGINT, haltSignal: syscall.SIGQUIT,
	}}
	p.URI = p.uri(p.Address)
	return p, nil
}

func (p *Postgres) uri(addresses ...string) string {
	return "postgres://satchel:" + p.password + "@" + strings.Join(addresses, ",") + "/postgres?sslmode=disable"
}

// Resume starts a server that has ended, and returns when it takes connections.
func (p *Postgres) Resume(ctx context.Context) error {
	// It will not start while the backends of one that was killed are still leaving.
	for giveUp := time.Now().Add(5 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		if err := p.Start(); err != nil {
			return err
		}
		err := p.Await(ctx, func(ctx context.Context) error { return p.Exec(ctx, "SELECT") })
		if err == nil {
			return nil
		}
		if p.Halt(); ctx.Err() != nil || time.Now().After(giveUp) {
			return err
		}
	}
}

// Exec runs a statement as the superuser, and scans its one row if there is anywhere to put it.
func (p *Postgres) Exec(ctx context.Context, sql string, into ...any) error {
	conn, err := pgx.Connect(ctx, p.URI)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if len(into) > 0 {
		return conn.QueryRow(ctx, sql).Scan(into...)
	}
	_, err = conn.Exec(ctx, sql)
	return err
}

// StartStandby starts a read-only copy that streams from p.
func (p *Postgres) StartStandby(ctx context.Context) (*Postgres, error) {
	config := p.config
	config.Port = 0
	standby, err := newPostgres(ctx, config, p.data+"-standby", p.password)
	if err != nil {
		return nil, err
	}
	return standby, standby.Follow(ctx, p)
}

// Follow throws away the data of a server that has ended, and starts it as a standby of primary.
func (p *Postgres) Follow(ctx context.Context, primary *Postgres) error {
	if err := os.RemoveAll(p.data); err != nil {
		return err
	}
	if err := p.fill(ctx, "pg_basebackup", "--dbname="+primary.URI, "--write-recovery-conf", "--checkpoint=fast"); err != nil {
		return err
	}
	return p.Resume(ctx)
}

// Promote makes a standby take writes.
func (p *Postgres) Promote(ctx context.Context) error { return p.Exec(ctx, "SELECT pg_promote()") }

// FailoverURI reaches whichever of p and its standby takes writes.
func (p *Postgres) FailoverURI(standby *Postgres) string {
	return p.uri(p.Address, standby.Address) + "&target_session_attrs=read-write"
}
