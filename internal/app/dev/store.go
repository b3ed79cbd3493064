package dev

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/satchel/satchel/internal/app/servers"
)

const (
	storeFile = "store"
	// postgresURIFile spares other commands a URI whose port and password they cannot guess.
	postgresURIFile = "postgres-uri"
)

// chooseStore returns the store that the folder has, or for a new folder the one that is asked for.
func chooseStore(flags Flags) (servers.Store, error) {
	text, err := os.ReadFile(filepath.Join(flags.Dir, storeFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("--dir: %w", err)
	}
	kept := servers.Store(strings.TrimSpace(string(text)))
	// A format 1 folder has data and no such file.
	if _, err := os.Stat(filepath.Join(flags.Dir, "mongo-0")); kept == "" && err == nil {
		kept = servers.StoreMongo
	}
	if kept != "" && flags.Store != "" && kept != flags.Store {
		return "", fmt.Errorf("%s keeps its data in %s: leave out --store %s, or choose another --dir", flags.Dir, kept, flags.Store)
	}
	return cmp.Or(kept, flags.Store, servers.StoreMongo), nil
}

// rememberStore follows the server's start, so that a run that found no server binds the folder to nothing.
func rememberStore(dir string, store servers.Store, uri string) error {
	err := os.WriteFile(filepath.Join(dir, storeFile), []byte(store+"\n"), 0o600)
	if err == nil && store == servers.StorePostgres {
		err = os.WriteFile(filepath.Join(dir, postgresURIFile), []byte(uri+"\n"), 0o600)
	}
	return err
}

func (f Flags) databasePort(store servers.Store) uint16 {
	if store == servers.StorePostgres {
		return f.PostgresPort
	}
	return f.MongoPort
}
