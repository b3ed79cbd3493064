package mongostore

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// registry stores maps as sorted arrays of {k, v}: their keys are users' ids, such as "a.b" and
// "$x", which must never become field names.
var registry = func() *bson.Registry {
	r := bson.NewRegistry()
	storeAsPairs[int64](r)
	storeAsPairs[string](r)
	return r
}()

type pair[V int64 | string] struct {
	Key   string `bson:"k"`
	Value V      `bson:"v"`
}

func storeAsPairs[V int64 | string](r *bson.Registry) {
	mapType, pairsType := reflect.TypeFor[map[string]V](), reflect.TypeFor[[]pair[V]]()
	r.RegisterTypeEncoder(mapType, bson.ValueEncoderFunc(func(ec bson.EncodeContext, w bson.ValueWriter, value reflect.Value) error {
		entries, _ := reflect.TypeAssert[map[string]V](value)
		pairs := make([]pair[V], 0, len(entries))
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			pairs = append(pairs, pair[V]{key, entries[key]})
		}
		encoder, err := ec.LookupEncoder(pairsType)
		if err != nil {
			return err
		}
		return encoder.EncodeValue(ec, w, reflect.ValueOf(pairs))
	}))
	r.RegisterTypeDecoder(mapType, bson.ValueDecoderFunc(func(dc bson.DecodeContext, r bson.ValueReader, value reflect.Value) error {
		decoder, err := dc.LookupDecoder(pairsType)
		if err != nil {
			return err
		}
		var pairs []pair[V]
		if err := decoder.DecodeValue(dc, r, reflect.ValueOf(&pairs).Elem()); err != nil {
			return err
		}
		entries := make(map[string]V, len(pairs))
		for _, p := range pairs {
			entries[p.Key] = p.Value
		}
		value.Set(reflect.ValueOf(entries))
		return nil
	}))
}

// encode gives a struct's stored form. Fields take their JSON names, so events and documents agree.
func encode[T any](document T) (bson.Raw, error) {
	var buffer bytes.Buffer
	encoder := bson.NewEncoder(bson.NewDocumentWriter(&buffer))
	encoder.SetRegistry(registry)
	encoder.UseJSONStructTags()
	err := encoder.Encode(document)
	return buffer.Bytes(), err
}
