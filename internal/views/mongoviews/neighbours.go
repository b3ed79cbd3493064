package mongoviews

import (
	"context"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/store/mongostore"
	"github.com/satchel/satchel/internal/views/copies"
)

// Neighbours implements copies.Neighbourhood.
func (s Store) Neighbours(ctx context.Context, topicID string) (map[string][]copies.Copy, error) {
	client, all := s.DB.Client(), map[string][]copies.Copy{}
	others := bson.M{"name": bson.M{"$nin": bson.A{s.DB.Name(), "admin", "config", "local"}}}
	names, err := client.ListDatabaseNames(ctx, others, options.ListDatabases().SetAuthorizedDatabases(true))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		other := Store{DB: client.Database(name)}
		var found []copies.Copy
		cursor, err := other.records().Find(ctx, bson.M{"_id": bson.M{"$gte": ""}}, options.Find().SetProjection(bson.M{"topic": 1}))
		if mongostore.Denied(err) {
			continue
		}
		if err == nil {
			err = cursor.All(ctx, &found)
		}
		if slices.ContainsFunc(found, func(c copies.Copy) bool { return c.Topic == topicID }) {
			all[name], err = other.Copies(ctx, "")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return all, nil
}
