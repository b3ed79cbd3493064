package servers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const oldestPostgres = 16

var postgresVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findPostgres returns the folder of the first PostgreSQL, on PATH or where Debian keeps it, that is
// new enough. If data has been made already, only the major version that made it can open it.
func findPostgres(ctx context.Context, data string) (bin string, err error) {
	wanted, suits := fmt.Sprint(oldestPostgres, " or later"), func(major int) bool { return major >= oldestPostgres }
	if made, err := os.ReadFile(filepath.Join(data, "PG_VERSION")); err == nil {
		version := strings.TrimSpace(string(made))
		wanted, suits = version+", which made "+data+",", func(major int) bool { return strconv.Itoa(major) == version }
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	slices.Reverse(debian)
	for _, folder := range append(filepath.SplitList(os.Getenv("PATH")), debian...) {
		// The other programs stand beside the real file, and perhaps not beside a link to it.
		program, err := filepath.EvalSymlinks(filepath.Join(folder, "postgres"))
		if err != nil || !filepath.IsAbs(program) {
			continue
		}
		output, _ := exec.CommandContext(ctx, program, "--version").Output()
		if found := postgresVersion.FindSubmatch(output); found != nil {
			if major, _ := strconv.Atoi(string(found[1])); suits(major) {
				return filepath.Dir(program), nil
			}
		}
	}
	return "", fmt.Errorf("PostgreSQL %s is not on PATH: install it (for one, `micromamba create -n postgres -c conda-forge postgresql`), "+
		"or use `make dev STORE=postgres` in a checkout, or Compose", wanted)
}

// postgresUser is who runs the server in place of root, which it refuses: the owner of data, or else
// nobody. It is nil for anyone but root.
func postgresUser(data string) *syscall.Credential {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	var folder syscall.Stat_t
	if syscall.Stat(data, &folder) == nil && folder.Uid != 0 {
		return &syscall.Credential{Uid: folder.Uid, Gid: folder.Gid}
	}
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

// fill has initdb or pg_basebackup make the data folder, unless it is there. A run that is cut short
// leaves none.
func (p *Postgres) fill(ctx context.Context, tool string, args ...string) error {
	if _, err := os.Stat(p.data); err == nil {
		return nil
	}
	draft := p.data + ".new"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	run := &Process{Path: filepath.Join(filepath.Dir(p.Path), tool), Args: append(args, "--no-sync", "--pgdata", draft), Log: p.Log, user: p.user}
	if err := run.finish(ctx); err != nil {
		return err
	}
	return os.Rename(draft, p.data)
}
