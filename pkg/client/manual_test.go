package client_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// This file runs the examples of docs/clients.md.

func manualBlocks(t *testing.T, language string) (blocks []string) {
	manual, err := os.ReadFile("../../docs/clients.md")
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(t, blocks)
	return blocks
}

func TestTheManualQuotesThisFile(t *testing.T) {
	source, err := os.ReadFile("manual_test.go")
	require.NoError(t, err)
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, block := range manualBlocks(t, "go") {
		assert.True(t, strings.Contains(words(string(source)), words(block)), block)
	}
}

func buyPotions(ctx context.Context, brokers []string, namespace string, tell func(string)) error {
	satchel, err := client.New(client.Config{Brokers: brokers, Namespace: namespace})
	if err != nil {
		return err
	}
	defer satchel.Close()

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	purchase := client.Buy("p1", "potion", 2)
	result, err := satchel.Do(ctx, purchase)
	switch {
	case errors.Is(err, events.InsufficientFunds):
		tell(fmt.Sprintf("you need %d gold", *result.Error.Details.Required))
	case err != nil:
		return err // After ErrOutcomeUnknown, send this same purchase again.
	default:
		tell(fmt.Sprintf("%d gold left", result.Changed.Currencies["gold"]))
	}
	return nil
}

func rewardAndShare(ctx context.Context, satchel *client.Client, report func(events.Result, error)) error {
	reward := client.Grant("p1", client.Currency("gold", 100))
	reward.RequestID, reward.Reason = "quest:12:completed", "quest:12"
	gift := client.NewCommand("p1", commands.MailSend{To: "p2", Goods: client.Currency("gold", 10)})
	for _, command := range []commands.Command{reward, gift} {
		if err := satchel.Submit(ctx, command, report); err != nil {
			return err
		}
	}
	return nil
}

func notifyPlayers(ctx context.Context, satchel *client.Client, saved client.Checkpoint, notify func(events.Notice), save func(client.Checkpoint) error) error {
	return satchel.Subscribe(ctx, saved, func(event events.Event, checkpoint client.Checkpoint) error {
		for _, notice := range event.Data.Notices {
			notify(notice)
		}
		return save(checkpoint)
	})
}

func listMail(ctx context.Context, gatewayURL, readToken string, tell func(string)) error {
	reads, err := client.NewGateway(client.GatewayConfig{URL: gatewayURL, Token: readToken})
	if err != nil {
		return err
	}
	for mail, err := range reads.OpenMail("p2", client.Recipient).All(ctx) {
		if err != nil {
			return err
		}
		tell("mail from " + mail.From)
	}
	return nil
}

func runManual(t *testing.T, env *testenv.Env) {
	ctx, satchel := patient(t), newClient(t, env)
	var told []string
	tell := func(text string) { told = append(told, text) }
	saved, err := satchel.Latest(ctx)
	require.NoError(t, err)

	require.NoError(t, buyPotions(ctx, env.KafkaConfig.Brokers, string(env.Namespace), tell))
	outcomes := make(chan error, 2)
	require.NoError(t, rewardAndShare(ctx, satchel, func(_ events.Result, err error) { outcomes <- err }))
	require.NoError(t, errors.Join(<-outcomes, <-outcomes))
	require.NoError(t, buyPotions(ctx, env.KafkaConfig.Brokers, string(env.Namespace), tell))

	listening, stop := context.WithCancel(ctx)
	defer stop()
	err = notifyPlayers(listening, satchel, saved, func(notice events.Notice) {
		tell(notice.PlayerID + " has " + notice.Kind)
		stop()
	}, func(client.Checkpoint) error { return nil })
	require.ErrorIs(t, err, context.Canceled)
	require.NoError(t, listMail(ctx, env.Start(t, "gateway", "--read-token", "reader").URL, "reader", tell))
	assert.Equal(t, []string{"you need 60 gold", "30 gold left", "p2 has mail", "mail from p1"}, told)

	stdout, stderr, exit := env.CLI(t, manualBlocks(t, "jsonl")[0], "send")
	assert.Zero(t, exit, stderr)
	assert.Equal(t, 2, strings.Count(stdout, `"status":"applied"`))
}
