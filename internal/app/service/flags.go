// Package service is what Satchel's programs share: their flags, connections, log and HTTP endpoints.
package service

import (
	"fmt"
	"regexp"
)

// Flags are those of every program.
type Flags struct {
	Brokers         []string `default:"127.0.0.1:9092" placeholder:"HOST:PORT" help:"Kafka brokers, separated by commas."`
	MongoURI        string   `name:"mongo-uri" placeholder:"URI" help:"MongoDB replica set (default mongodb://127.0.0.1:27017/?directConnection=true)."`
	MongoURIFile    string   `name:"mongo-uri-file" placeholder:"FILE" help:"File that holds the MongoDB URI, to keep its password off the command line."`
	PostgresURI     string   `name:"postgres-uri" placeholder:"URI" help:"PostgreSQL 16 or later, in place of MongoDB."`
	PostgresURIFile string   `name:"postgres-uri-file" placeholder:"FILE" help:"File that holds the PostgreSQL URI."`
	Namespace       string   `default:"satchel" help:"Prefix of topics, groups, and databases or schemas."`
	LogLevel        string   `default:"info" enum:"debug,info,warn,error" help:"Least level to log: ${enum}."`

	KafkaSecurity `embed:"" prefix:"kafka-"`

	// clientID names the program to Kafka, so that each can have its own quota.
	clientID string
}

const defaultMongoURI = "mongodb://127.0.0.1:27017/?directConnection=true"

// A dot would let one namespace's topics pass for another's reply topics.
var validNamespace = regexp.MustCompile(`^[A-Za-z0-9_-]{1,48}$`)

func (f Flags) checkNamespace() error {
	if !validNamespace.MatchString(f.Namespace) {
		return fmt.Errorf("--namespace %.60q must be 1 to 48 letters, digits, hyphens and underscores", f.Namespace)
	}
	return nil
}
