package projection_test

import (
	"context"
	"log"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

// purchases counts each player's purchases.
var purchases = projection.View{
	Name: "purchases",
	Apply: func(ctx context.Context, c projection.Copy, batch []*events.Event) error {
		counts := map[string]int64{}
		for _, event := range batch {
			if event.Type == events.TypeItemPurchased {
				counts[event.Subject]++
			}
		}
		for player, count := range counts {
			_, err := c.Collection("players").UpdateByID(ctx, player,
				bson.M{"$inc": bson.M{"purchases": count}}, options.UpdateOne().SetUpsert(true))
			if err != nil {
				return err
			}
		}
		return nil
	},
}

func Example() {
	client, err := mongo.Connect(options.Client().ApplyURI("mongodb://localhost/?replicaSet=rs"))
	if err != nil {
		log.Fatal(err)
	}
	config := projection.Config{Brokers: []string{"localhost:9092"}, Database: client.Database("satchel_views")}
	runner, err := projection.New(config, purchases)
	if err != nil {
		log.Fatal(err)
	}
	runner.Run(context.Background())
}
