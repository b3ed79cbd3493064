package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

type mailCommand struct {
	Send      mailSendCommand      `cmd:"" help:"Mail goods to a list of players, once each."`
	Broadcast mailBroadcastCommand `cmd:"" help:"Mail goods to every player who exists now, and print the broadcast's id."`
	List      mailListCommand      `cmd:"" help:"List the broadcasts."`
	Withdraw  mailWithdrawCommand  `cmd:"" help:"Take a broadcast from those who have yet to claim it."`
}

// MailFlags say what is mailed.
type MailFlags struct {
	Goods      string        `required:"" placeholder:"JSON" help:"What each player gets, as in {\"currencies\":{\"gold\":100}}."`
	MessageKey string        `placeholder:"KEY" help:"Names the text that the game shows."`
	ExpiresIn  time.Duration `placeholder:"DURATION" help:"How long it can be claimed, as in 168h. For ever if left out."`
}

func (f MailFlags) mail() (commands.MailGrant, error) {
	if f.ExpiresIn != 0 && (f.ExpiresIn < time.Second || f.ExpiresIn > intake.MaxExpirySeconds*time.Second) {
		return commands.MailGrant{}, errors.New("--expires-in must be from 1s to 8784h, which is 366 days")
	}
	goods, err := liveops.ParseGoods(f.Goods)
	if err != nil {
		return commands.MailGrant{}, fmt.Errorf("--goods: %w", err)
	}
	return commands.MailGrant{Goods: goods, MessageKey: f.MessageKey, ExpiresInSeconds: int64(f.ExpiresIn / time.Second)}, nil
}

type mailBroadcastCommand struct {
	MailFlags  `embed:""`
	MinLevel   uint32 `placeholder:"N" help:"Only players who are now at this level or above."`
	MaxLevel   uint32 `placeholder:"N" help:"Only players who are now at this level or below."`
	RequestID  string `placeholder:"ID" help:"Makes a second run with the same id send nothing."`
	StaffFlags `embed:""`
}

func (c mailBroadcastCommand) Run(ctx context.Context, env *service.Env) error {
	mail, mailErr := c.mail()
	action, err := c.action("mail broadcast")
	if err := cmp.Or(mailErr, err); err != nil {
		return err
	}
	action.RequestID = cmp.Or(c.RequestID, action.RequestID)
	satchel, err := connectToMail(ctx, env)
	if err != nil {
		return err
	}
	defer satchel.Close()
	id, err := liveops.Broadcast(ctx, satchel, action, commands.AdminBroadcast{
		Goods: mail.Goods, MessageKey: mail.MessageKey, ExpiresInSeconds: mail.ExpiresInSeconds, MinLevel: int64(c.MinLevel), MaxLevel: int64(c.MaxLevel),
	})
	if errors.Is(err, client.ErrOutcomeUnknown) {
		return fmt.Errorf("%w\nTo try again without sending it twice, add --request-id %s", err, action.RequestID)
	} else if err != nil {
		return err
	}
	fmt.Println(id)
	return nil
}

func connectToMail(ctx context.Context, env *service.Env) (*client.Client, error) {
	if err := liveops.RequireFormat(ctx, env.State(), "satchel mail"); err != nil {
		return nil, err
	}
	return connect(ctx, env)
}

type mailWithdrawCommand struct {
	ID         string `arg:"" help:"The broadcast's id."`
	StaffFlags `embed:""`
}

func (c mailWithdrawCommand) Run(ctx context.Context, env *service.Env) error {
	action, err := c.action("mail withdraw")
	if err != nil {
		return err
	}
	satchel, err := connectToMail(ctx, env)
	if err != nil {
		return err
	}
	defer satchel.Close()
	if err := liveops.Withdraw(ctx, satchel, action, c.ID); err != nil {
		return err
	}
	fmt.Println("Withdrawn. Those who have claimed it keep their goods.")
	return nil
}

type mailListCommand struct {
	JSON bool `help:"Print a JSON array."`
}

func (c mailListCommand) Run(ctx context.Context, env *service.Env) error {
	listed, err := liveops.Broadcasts(ctx, env.State(), time.Now())
	switch {
	case err != nil:
		return err
	case c.JSON:
		return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), listed, json.Deterministic(true))
	case len(listed) == 0:
		fmt.Println("There are no broadcasts.")
		return nil
	}
	table := newTable()
	fmt.Fprintln(table, "BROADCAST\tSTATUS\tSENT\tEXPIRES\tLEVELS\tMESSAGE\tGOODS")
	for _, b := range listed {
		levels := fmt.Sprint(max(1, b.MinLevel), " up")
		if b.MaxLevel > 0 {
			levels = fmt.Sprint(max(1, b.MinLevel), " to ", b.MaxLevel)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", b.ID, b.Status, b.CreatedAt.Format(time.RFC3339), describeDeadline(b.ExpiresAt),
			levels, cmp.Or(b.MessageKey, "-"), describeMailed(b.Goods))
	}
	return table.Flush()
}

func describeDeadline(at *time.Time) string {
	if at == nil {
		return "never"
	}
	return at.Format(time.RFC3339)
}

func describeMailed(goods commands.Goods) string {
	var parts []string
	for _, id := range slices.Sorted(maps.Keys(goods.Currencies)) {
		parts = append(parts, fmt.Sprint(goods.Currencies[id], " ", id))
	}
	for _, item := range goods.Items {
		parts = append(parts, fmt.Sprint(item.Quantity, " of ", item.TemplateID))
	}
	return excerpt(strings.Join(append(parts, goods.Instances...), ", "), 200)
}
