// A game server in Go: it rewards a new player, who then goes shopping.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func main() {
	if err := play(); err != nil {
		log.Fatal(err)
	}
}

func play() error {
	satchel, err := client.New(client.Config{
		Brokers:   strings.Split(cmp.Or(os.Getenv("SATCHEL_BROKERS"), "127.0.0.1:9092"), ","),
		Namespace: os.Getenv("SATCHEL_NAMESPACE"),
	})
	if err != nil {
		return err
	}
	defer satchel.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	player := "go-" + uuid.NewString()
	reward := client.Grant(player, client.Currency("gold", 100))
	reward.Reason = "quest:1"
	purchase := client.Buy(player, "potion", 2)

	for _, step := range []struct {
		name    string
		command commands.Command
	}{
		{"reward", reward},
		{"purchase", purchase},
		{"same request again", purchase},
		{"overdraft", client.Buy(player, "potion", 50)},
	} {
		result, err := satchel.Do(ctx, step.command)
		var rejection *events.Error
		switch {
		case errors.As(err, &rejection):
			fmt.Printf("%s: %s\n", step.name, rejection.Code)
		case err != nil:
			return err
		case result.Duplicate:
			fmt.Printf("%s: duplicate, %d gold\n", step.name, result.Changed.Currencies["gold"])
		default:
			fmt.Printf("%s: applied, %d gold\n", step.name, result.Changed.Currencies["gold"])
		}
	}
	return nil
}
