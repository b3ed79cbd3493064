package mongoviews

import (
	"bytes"
	"reflect"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/fold"
	"github.com/satchel/satchel/internal/views/query"
)

var (
	codecs     = newCodecs()
	withCodecs = options.Collection().SetRegistry(codecs)
)

// newCodecs stores a total as a Decimal128, which is exact to 34 digits, and a commit as an ObjectID.
func newCodecs() *bson.Registry {
	registry := bson.NewRegistry()
	register(registry, func(w bson.ValueWriter, total query.Total) error {
		decimal, err := bson.ParseDecimal128(string(total))
		if err != nil {
			return err
		}
		return w.WriteDecimal128(decimal)
	}, func(r bson.ValueReader) (query.Total, error) {
		decimal, err := r.ReadDecimal128()
		return query.Total(decimal.String()), err
	})
	register(registry, func(w bson.ValueWriter, commit copies.Commit) error {
		return w.WriteObjectID(bson.ObjectID(commit))
	}, func(r bson.ValueReader) (copies.Commit, error) {
		id, err := r.ReadObjectID()
		return copies.Commit(id), err
	})
	return registry
}

func register[T any](registry *bson.Registry, write func(bson.ValueWriter, T) error, read func(bson.ValueReader) (T, error)) {
	registry.RegisterTypeEncoder(reflect.TypeFor[T](), bson.ValueEncoderFunc(func(_ bson.EncodeContext, w bson.ValueWriter, from reflect.Value) error {
		return write(w, from.Interface().(T))
	}))
	registry.RegisterTypeDecoder(reflect.TypeFor[T](), bson.ValueDecoderFunc(func(_ bson.DecodeContext, r bson.ValueReader, into reflect.Value) error {
		value, err := read(r)
		into.Set(reflect.ValueOf(value))
		return err
	}))
}

// encode puts each row's key and end beside the fields of its value.
func encode(rows []fold.Row) ([]bson.Raw, error) {
	var value bytes.Buffer
	encoder := bson.NewEncoder(bson.NewDocumentWriter(&value))
	encoder.SetRegistry(codecs)
	documents := make([]bson.Raw, len(rows))
	for i, row := range rows {
		value.Reset()
		if err := encoder.Encode(row.Value); err != nil {
			return nil, err
		}
		own := bsoncore.AppendStringElement(nil, "_id", row.Key)
		if !row.Ends.IsZero() {
			own = bsoncore.AppendTimeElement(own, endsField, row.Ends)
		}
		// A document's fields lie between its length and its last byte.
		documents[i] = bsoncore.BuildDocument(nil, own, value.Bytes()[4:value.Len()-1])
	}
	return documents, nil
}
