package servers

import (
	"context"
	"fmt"
)

// Store is a kind of database, as --store and the Makefile's STORE name it.
type Store string

// The kinds of database.
const (
	StoreMongo    Store = "mongo"
	StorePostgres Store = "postgres"
)

// Database is one server of either kind.
type Database struct {
	*Process
	URI string
}

// StartDatabase returns when the server takes writes. It takes up the data that dir already holds.
// A port of zero picks a free one. MongoDB ignores the settings.
func StartDatabase(ctx context.Context, store Store, dir string, port int, postgresSettings ...string) (*Database, error) {
	switch store {
	case StoreMongo:
		mongo, err := StartMongo(ctx, MongoConfig{Dir: dir, Port: port})
		if err != nil {
			return nil, err
		}
		return &Database{mongo.Members[0].Process, mongo.Members[0].URI()}, nil
	case StorePostgres:
		postgres, err := StartPostgres(ctx, PostgresConfig{Dir: dir, Port: port, Settings: postgresSettings})
		if err != nil {
			return nil, err
		}
		return &Database{postgres.Process, postgres.URI}, nil
	}
	return nil, fmt.Errorf("%q is no store: choose %s or %s", store, StoreMongo, StorePostgres)
}
