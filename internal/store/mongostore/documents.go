package mongostore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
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
	return newImage(sharedKinds[d.Key().Kind].collection, d.Key().ID, "version", d)
}

// sharedKind says where one kind of shared document is kept, and reads it.
type sharedKind struct {
	collection string
	find       func(context.Context, *mongo.Collection, bson.D) ([]state.Document, error)
}

var sharedKinds = map[state.Kind]sharedKind{
	state.KindInstance: {instances, findShared[*state.Instance]},
	state.KindMail:     {mail, findShared[*state.Mail]},
	state.KindTrade:    {trades, findShared[*state.Trade]},
	state.KindOrder:    {orders, findShared[*state.Order]},
	state.KindGuild:    {guilds, findShared[*state.Guild]},
	state.KindVault:    {vaults, findShared[*state.Vault]},
	state.KindOnceKey:  {onceKeys, findShared[*state.OnceKey]},
}

func findShared[D state.Document](ctx context.Context, collection *mongo.Collection, filter bson.D) ([]state.Document, error) {
	found, err := findAll[D](ctx, collection, filter)
	documents := make([]state.Document, len(found))
	for i, document := range found {
		documents[i] = document
	}
	return documents, err
}

func idsByKind(keys []state.Key) map[state.Kind][]string {
	ids := map[state.Kind][]string{}
	for _, key := range keys {
		ids[key.Kind] = append(ids[key.Kind], key.ID)
	}
	return ids
}
