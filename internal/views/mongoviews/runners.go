package mongoviews

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/views/copies"
)

var heardLately = bson.M{"$expr": bson.M{"$gt": bson.A{"$seen", bson.M{"$subtract": bson.A{"$$NOW", copies.Silence.Milliseconds()}}}}}

func (s Store) runners() *mongo.Collection { return s.DB.Collection("viewRunners") }

func (s Store) Report(ctx context.Context, runner copies.Runner) error {
	_, err := s.runners().UpdateByID(ctx, runner.ID, bson.M{"$set": runner, "$currentDate": bson.M{"seen": true}}, options.UpdateOne().SetUpsert(true))
	return err
}

func (s Store) Leave(ctx context.Context, id string) error {
	_, err := s.runners().DeleteMany(ctx, bson.M{"$or": bson.A{bson.M{"_id": id}, bson.M{"$nor": bson.A{heardLately}}}})
	return err
}

func (s Store) Runners(ctx context.Context) (runners []copies.Runner, err error) {
	cursor, err := s.runners().Find(ctx, heardLately)
	if err == nil {
		err = cursor.All(ctx, &runners)
	}
	return runners, err
}
