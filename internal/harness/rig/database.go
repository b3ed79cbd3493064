package rig

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// Dump maps collections to their documents, by _id.
type Dump map[string][]bson.Raw

// Backup reads a whole database, which must be at rest.
func Backup(t testing.TB, db *mongo.Database) Dump {
	names, err := db.ListCollectionNames(t.Context(), bson.D{})
	require.NoError(t, err)
	dump := Dump{}
	for _, name := range names {
		cursor, err := db.Collection(name).Find(t.Context(), bson.D{}, options.Find().SetSort(bson.D{{Key: "_id", Value: 1}}))
		require.NoError(t, err)
		var documents []bson.Raw
		require.NoError(t, cursor.All(t.Context(), &documents))
		if len(documents) > 0 {
			dump[name] = documents
		}
	}
	return dump
}

// Restore makes a database hold just what the dump does. Emptying collections is much quicker than making them again.
func (d Dump) Restore(t testing.TB, db *mongo.Database) {
	for name := range Backup(t, db) {
		_, err := db.Collection(name).DeleteMany(t.Context(), bson.D{})
		require.NoError(t, err)
	}
	for name, documents := range d {
		_, err := db.Collection(name).InsertMany(t.Context(), documents)
		require.NoError(t, err)
	}
}

// State returns, as text that keeps every type, the documents that a replay must reproduce exactly.
func (d Dump) State() map[string][]string {
	state := map[string][]string{}
	for name, documents := range d {
		if name == "partitions" || name == "published" || name == "settings" || name == "catalogs" {
			continue
		}
		for _, document := range documents {
			state[name] = append(state[name], document.String())
		}
	}
	return state
}

// State is Dump.State of the database that serves.
func (r *Rig) State(t testing.TB) map[string][]string { return Backup(t, r.StateDB()).State() }

// Edit changes the first document that matches, as an operator's shell would. Both are extended JSON.
func (r *Rig) Edit(t testing.TB, collection, filter, update string) {
	t.Helper()
	result, err := r.StateDB().Collection(collection).UpdateOne(t.Context(), Document(t, filter), Document(t, update),
		options.UpdateOne().SetBypassDocumentValidation(true))
	require.NoError(t, err)
	require.EqualValues(t, 1, result.ModifiedCount, "editing %s in %s", filter, collection)
}

// Document parses extended JSON.
func Document(t testing.TB, text string) (document bson.Raw) {
	t.Helper()
	require.NoError(t, bson.UnmarshalExtJSON([]byte(text), false, &document))
	return document
}
