package mongostore

import (
	"context"
	"slices"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
)

// A command ends once it passes either of these. mongod copies the whole of one that takes over
// 100 ms for its log, and gets fresh memory from the system for a large one.
const (
	maxBulkBytes  = 256 << 10
	maxBulkWrites = 1000
)

// bulk builds a commit's bulkWrite commands from documents that are encoded already. The driver's
// BulkWrite would copy each three times and decode it once, which costs more than deciding it did.
type bulk struct {
	database    string
	collections []string
	// pieces holds each command's operations, as the elements of an array.
	pieces [][]byte
	// count is the documents that are to be written, and inPiece the operations of the last piece.
	count, inPiece int
	sizeHint       int
}

func (b *bulk) insert(collection string, document bson.Raw) {
	b.add("insert", collection, func(op []byte) []byte { return bsoncore.AppendDocumentElement(op, "document", document) })
}

// update changes one document, or replaces it if change has no operator.
func (b *bulk) update(collection string, filter, change bson.Raw) {
	b.add("update", collection, func(op []byte) []byte {
		return bsoncore.AppendDocumentElement(bsoncore.AppendDocumentElement(op, "filter", filter), "updateMods", change)
	})
}

func (b *bulk) add(verb, collection string, fields func([]byte) []byte) {
	target := slices.Index(b.collections, collection)
	if target < 0 {
		target, b.collections = len(b.collections), append(b.collections, collection)
	}
	if len(b.pieces) == 0 || len(b.pieces[len(b.pieces)-1]) > maxBulkBytes || b.inPiece == maxBulkWrites {
		b.pieces, b.inPiece = append(b.pieces, make([]byte, 0, min(b.sizeHint, 2*maxBulkBytes))), 0
	}
	piece := &b.pieces[len(b.pieces)-1]
	start, op := bsoncore.AppendDocumentElementStart(*piece, strconv.Itoa(b.inPiece))
	*piece = endDocument(fields(bsoncore.AppendInt32Element(op, verb, int32(target))), start)
	b.count++
	b.inPiece++
}

// run returns how many documents the operations matched or inserted.
func (b *bulk) run(ctx context.Context, client *mongo.Client) (written int, err error) {
	namespaces := bsoncore.NewArrayBuilder()
	for _, collection := range b.collections {
		namespaces.AppendDocument(bsoncore.NewDocumentBuilder().AppendString("ns", b.database+"."+collection).Build())
	}
	targets := namespaces.Build()
	for _, piece := range b.pieces {
		start, command := bsoncore.AppendDocumentStart(make([]byte, 0, len(piece)+len(targets)+128))
		command = bsoncore.AppendInt32Element(command, "bulkWrite", 1)
		command = bsoncore.AppendBooleanElement(command, "errorsOnly", true)
		command = bsoncore.AppendArrayElement(command, "nsInfo", targets)
		opsStart, command := bsoncore.AppendArrayElementStart(command, "ops")
		command = endDocument(endDocument(append(command, piece...), opsStart), start)
		var reply struct {
			Matched  int `bson:"nMatched"`
			Inserted int `bson:"nInserted"`
			Cursor   struct {
				Errors []struct {
					Code    int    `bson:"code"`
					Message string `bson:"errmsg"`
				} `bson:"firstBatch"`
			} `bson:"cursor"`
		}
		if err := client.Database("admin").RunCommand(ctx, bson.Raw(command)).Decode(&reply); err != nil {
			return 0, err
		}
		if failed := reply.Cursor.Errors; len(failed) > 0 {
			return 0, mongo.WriteError{Code: failed[0].Code, Message: failed[0].Message}
		}
		written += reply.Matched + reply.Inserted
	}
	return written, nil
}
