package service

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"
)

// ReachKafka fails if no broker answers. A broker that refuses the login has answered.
func (e *Env) ReachKafka(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*serverPatience)
	defer cancel()
	if _, outage := e.logInToKafka(ctx); outage != nil {
		return fmt.Errorf("cannot reach Kafka (is it running, and is --brokers right?): %w", outage)
	}
	return nil
}

// IsTimeout reports whether a call to the database or to Kafka failed for want of an answer in time.
// MongoDB's test covers contexts and networks too.
func IsTimeout(err error) bool { return mongo.IsTimeout(err) }

// shorten replaces a driver's account of its whole topology with what a user can act on.
func shorten(err error) error {
	failure, ok := errors.AsType[topology.ServerSelectionError](err)
	if !ok {
		return shortenPostgres(err)
	}
	var addresses []string
	cause := errors.New("no server there is the replica set's primary")
	for _, server := range failure.Desc.Servers {
		addresses = append(addresses, server.Addr.String())
		if server.LastError != nil {
			cause = server.LastError
		}
	}
	if len(addresses) == 0 {
		return errors.New("no server in --mongo-uri belongs to the replica set that it names")
	}
	return fmt.Errorf("cannot reach MongoDB at %s (is it running, and is --mongo-uri right?): %w", strings.Join(addresses, ", "), cause)
}
