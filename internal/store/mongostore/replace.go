package mongostore

import (
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// A write on condition of a version pays for the query planner, so one statement replaces many documents.
const (
	// replaceTogetherFrom is how many documents repay a statement's dearer plan.
	replaceTogetherFrom = 4
	// A statement holds no more than these, but for one document that is larger.
	replaceAtOnce = 64
	replaceBytes  = 1 << 20
)

// scope is the documents that can share a statement. Behind a mongos, a write of players' documents
// goes to every shard unless it names their partition.
type scope struct {
	collection string
	partition  int64
}

const anyPartition = -1

// apply adds edits, in the order that their collections first appear. A new document is inserted,
// which fails if it exists, and any other is matched only at the version that it must replace.
func (b *bulk) apply(edits []edit, routed bool) error {
	var scopes []scope
	within := map[scope][]edit{}
	for _, e := range edits {
		in := scope{e.collection, anyPartition}
		if routed && playerIndexes[e.collection] != nil {
			in.partition = e.body.Lookup("partition").AsInt64()
		}
		if within[in] == nil {
			scopes = append(scopes, in)
		}
		within[in] = append(within[in], e)
	}
	for _, in := range scopes {
		rest := slices.DeleteFunc(within[in], func(e edit) bool {
			if e.was == 0 {
				b.insert(e.collection, e.body)
			}
			return e.was == 0
		})
		for len(rest) > 0 {
			n := 1
			for size := len(rest[0].body); n < min(len(rest), replaceAtOnce) && size+len(rest[n].body) <= replaceBytes; n++ {
				size += len(rest[n].body)
			}
			if err := b.replace(in, rest[:n]); err != nil {
				return err
			}
			rest = rest[n:]
		}
	}
	return nil
}

func (in scope) narrow(filter bson.D) bson.D {
	if in.partition == anyPartition {
		return filter
	}
	return append(filter, bson.E{Key: "partition", Value: in.partition})
}

func (b *bulk) replace(in scope, edits []edit) error {
	if len(edits) >= replaceTogetherFrom {
		return b.replaceTogether(in, edits)
	}
	for _, e := range edits {
		filter, err := bson.Marshal(in.narrow(bson.D{{Key: "_id", Value: e.id}, {Key: e.versionField, Value: e.was}}))
		if err != nil {
			return err
		}
		b.update(in.collection, filter, e.body)
	}
	return nil
}

func (b *bulk) replaceTogether(in scope, edits []edit) error {
	ids, versions, bodies := make([]string, len(edits)), make([]int64, len(edits)), make([]bson.Raw, len(edits))
	for i, e := range edits {
		ids[i], versions[i], bodies[i] = e.id, e.was, e.body
	}
	// $literal keeps an id or a name that starts with $ from being read as a field.
	index := equals("$indexOfArray", bson.A{equals("$literal", ids), "$_id"})
	atVersion := equals("$eq", bson.A{"$" + edits[0].versionField, equals("$arrayElemAt", bson.A{equals("$literal", versions), index})})
	statement, err := bson.Marshal(bson.D{
		{Key: "filter", Value: in.narrow(slices.Concat(oneOf("_id", ids), equals("$expr", atVersion)))},
		{Key: "updateMods", Value: []bson.D{equals("$replaceWith", equals("$arrayElemAt", bson.A{equals("$literal", bodies), index}))}},
		{Key: "multi", Value: true},
		{Key: "hint", Value: ascending("_id")},
	})
	if err != nil {
		return err
	}
	b.add("update", in.collection, func(op []byte) []byte { return append(op, statement[4:len(statement)-1]...) })
	b.count += len(edits) - 1
	return nil
}
