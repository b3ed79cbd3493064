package mongostore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/satchel/satchel/internal/core/state"
)

// separator joins the parts of a compound id. No id holds a control character, so the parts of
// two different compounds cannot run together.
const separator = "\x1f"

// image is a state document with its address.
type image struct {
	collection string
	id         string
	// versionField names the field that a write is conditional on.
	versionField string
	body         bson.Raw
}

func newImage[T any](collection, id, versionField string, document T) (image, error) {
	fields, err := encode(document)
	if err != nil {
		return image{}, err
	}
	body := bsoncore.BuildDocument(make([]byte, 0, len(fields)+len(id)+16),
		bsoncore.AppendStringElement(nil, "_id", id), fields[4:len(fields)-1])
	return image{collection, id, versionField, body}, nil
}

func counterImage(c state.Counter) (image, error) {
	return newImage(counters, c.PlayerID+separator+c.Name, "version", &c)
}

func sharedImage(d state.Document) (image, error) {
	return newImage(d.Key().Kind.Collection(), d.Key().ID, "version", d)
}

func (s *Store) findShared(ctx context.Context, kind state.Kind, filter bson.D, opts ...options.Lister[options.FindOptions]) ([]state.Document, error) {
	return findAs(ctx, s.db.Collection(kind.Collection()), filter, func(c *mongo.Cursor) (state.Document, error) {
		document := kind.New()
		return document, c.Decode(document)
	}, opts...)
}

// Document implements store.DocumentReader.
func (s *Store) Document(ctx context.Context, key state.Key) (state.Document, error) {
	if key == state.ControlsKey && mongo.SessionFromContext(ctx) == nil {
		return s.currentControls(ctx)
	}
	found, err := s.findShared(ctx, key.Kind, equals("_id", key.ID))
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// Documents implements store.BulkReader.
func (s *Store) Documents(ctx context.Context, keys []state.Key) ([]state.Document, error) {
	found, err := s.findNeeds(ctx, state.Needs{Documents: keys})
	return found.Documents, err
}

func idsByKind(keys []state.Key) map[state.Kind][]string {
	ids := map[state.Kind][]string{}
	for _, key := range keys {
		ids[key.Kind] = append(ids[key.Kind], key.ID)
	}
	return ids
}
