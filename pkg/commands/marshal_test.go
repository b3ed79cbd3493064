package commands_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/satchel/satchel/pkg/commands"
)

func ExampleCommand() {
	record, err := json.Marshal(commands.Command{
		RequestID: "r1",
		PlayerID:  "p1",
		Payload:   commands.ShopBuy{OfferID: "potion", Count: 2},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(string(record))
	// Output: {"requestId":"r1","playerId":"p1","type":"shop.buy","payload":{"offerId":"potion","count":2}}
}

func TestMarshalRefusesWhatItCannotWriteFaithfully(t *testing.T) {
	for cause, command := range map[string]commands.Command{
		"the command has no payload":            {},
		"command 1 of the batch has no payload": {Payload: commands.Batch{Commands: []commands.Payload{commands.MailClaim{}, nil}}},
		"invalid UTF-8":                         {PlayerID: "p\xff", Payload: commands.MailClaim{}},
	} {
		_, err := command.MarshalJSON()
		assert.ErrorContains(t, err, cause)
	}
}
