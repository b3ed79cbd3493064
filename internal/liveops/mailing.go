package liveops

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/liveops/idlist"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// mailingWindow is how many ids one read covers, and how many commands are in flight.
const mailingWindow = 1000

// ParseGoods reads new goods as a command would, in every spelling that it accepts.
func ParseGoods(text string) (commands.Goods, error) {
	var goods jsontext.Value
	if err := json.Unmarshal([]byte(text), &goods); err != nil {
		return commands.Goods{}, fmt.Errorf(`the goods are not JSON such as {"currencies":{"gold":100}}: %w`, err)
	}
	request, err := rules.Parse(fmt.Appendf(nil, `{"requestId":"r","playerId":"p","type":"mail.grant","payload":{"goods":%s}}`, goods))
	switch {
	case err != nil:
		return commands.Goods{}, err
	case request.Invalid != nil:
		return commands.Goods{}, request.Invalid
	}
	return request.Payload.(commands.MailGrant).Goods, nil
}

// Mailing is one mail for each of a list of players. Nobody gets the same goods, messageKey and
// Name twice, whatever list they are on and whoever sends it.
type Mailing struct {
	Mail commands.MailGrant `json:"mail"`
	// Name sets apart mailings that are otherwise alike.
	Name string `json:"name,omitempty"`
}

// Recipients divides a list, and keeps its order.
type Recipients struct {
	// Due are yet to be mailed, and Mailed counts those whom this run has mailed.
	Due    []idlist.ID `json:"due"`
	Mailed int         `json:"mailed"`
	// MailedBefore counts those whom an earlier run had.
	MailedBefore int `json:"mailedBefore"`
	// Unknown are no players, and Closed have closed their accounts. Neither is mailed.
	Unknown []idlist.ID `json:"unknown"`
	Closed  []idlist.ID `json:"closed"`
}

// RecipientReader tells who can be mailed.
type RecipientReader interface {
	store.BulkReader
	Existing(ctx context.Context, playerIDs []string) ([]string, error)
}

// onceKeys names the key that each player's mail spends. A fixed request id would do, but that it
// would also keep a rejection for ever.
func (m Mailing) onceKeys() (func(playerID string) string, error) {
	goods := m.Mail.Goods
	goods.Items = slices.SortedStableFunc(slices.Values(goods.Items), func(a, b commands.Item) int {
		return cmp.Or(cmp.Compare(a.TemplateID, b.TemplateID), cmp.Compare(a.Quantity, b.Quantity))
	})
	identity, err := json.Marshal(Mailing{commands.MailGrant{Goods: goods, MessageKey: m.Mail.MessageKey}, m.Name}, json.Deterministic(true))
	return func(playerID string) string {
		sum := sha256.Sum256(slices.Concat(identity, []byte(playerID)))
		return "mailing:" + hex.EncodeToString(sum[:16])
	}, err
}

// check decides the mail for a new player, so that a dry run finds what the rules would refuse.
func (m Mailing) check(c *catalog.Catalog) error {
	record, err := commands.Command{RequestID: "r", PlayerID: "p", Payload: m.Mail}.MarshalJSON()
	if err != nil {
		return err
	}
	request, err := rules.Parse(record)
	if err != nil {
		return err
	}
	world := state.NewWorld()
	world.AddPlayer(state.NewPlayer(request.PlayerID, 0))
	world.Load(rules.Needs(world, request, c), state.Found{})
	decision, err := rules.Decide(world, request, rules.Setting{Format: format.Latest, Catalog: c, Now: time.Now()})
	if decision.Event != nil && decision.Event.Data.Error != nil {
		return decision.Event.Data.Error
	}
	return err
}

// Plan says what Send would do under a catalog, and changes nothing.
func (m Mailing) Plan(ctx context.Context, db RecipientReader, c *catalog.Catalog, ids []idlist.ID) (plan Recipients, _ error) {
	keyOf, err := m.onceKeys()
	if err := cmp.Or(m.check(c), err); err != nil {
		return plan, err
	}
	for part := range slices.Chunk(ids, mailingWindow) {
		var players []string
		var keys []state.Key
		for _, id := range part {
			players = append(players, id.PlayerID)
			keys = append(keys, state.Key{Kind: state.KindOnceKey, ID: keyOf(id.PlayerID)}, state.Key{Kind: state.KindStanding, ID: id.PlayerID})
		}
		existing, err := db.Existing(ctx, players)
		if err != nil {
			return plan, err
		}
		documents, err := db.Documents(ctx, keys)
		if err != nil {
			return plan, err
		}
		exists, mailed, closed := map[string]bool{}, map[string]bool{}, map[string]bool{}
		for _, id := range existing {
			exists[id] = true
		}
		for _, document := range documents {
			switch document := document.(type) {
			case *state.OnceKey:
				mailed[document.PlayerID] = true
			case *state.Standing:
				closed[document.ID] = document.Restriction.IsClosed()
			}
		}
		for _, id := range part {
			switch {
			case !exists[id.PlayerID]:
				plan.Unknown = append(plan.Unknown, id)
			case mailed[id.PlayerID]:
				plan.MailedBefore++
			case closed[id.PlayerID]:
				plan.Closed = append(plan.Closed, id)
			default:
				plan.Due = append(plan.Due, id)
			}
		}
	}
	return plan, nil
}

// Send mails a plan's Due, and returns what became of them. After an error some are still Due, and
// it is safe to plan and send again. progress is called, by one goroutine at a time, for each answer.
func (m Mailing) Send(ctx context.Context, sender Sender, action Action, plan Recipients, progress func()) (Recipients, error) {
	keyOf, err := m.onceKeys()
	if err != nil {
		return plan, err
	}
	answers := slices.Repeat([]error{errUnsent}, len(plan.Due))
	var reporting sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(mailingWindow)
	for i := 0; i < len(plan.Due) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			playerID := plan.Due[i].PlayerID
			command := action.Part(playerID).Command(playerID, m.Mail)
			command.MustExist, command.OnceKey = true, keyOf(playerID)
			_, answers[i] = send(ctx, sender, command)
			if err := answers[i]; err != nil && !errors.Is(err, events.AlreadyUsed) && !errors.Is(err, events.NotFound) && !errors.Is(err, events.Restricted) {
				return fmt.Errorf("mailing %q: %w", playerID, err)
			}
			reporting.Lock()
			defer reporting.Unlock()
			progress()
			return nil
		})
	}
	// Wait ends the context, so a caller's own end must be read first.
	err = context.Cause(ctx)
	return plan.after(answers, cmp.Or(group.Wait(), err))
}

var errUnsent = errors.New("not sent")

func (r Recipients) after(answers []error, err error) (Recipients, error) {
	sent := r.Due
	r.Due, r.Unknown, r.Closed = nil, slices.Clone(r.Unknown), slices.Clone(r.Closed)
	for i, answer := range answers {
		switch {
		case answer == nil:
			r.Mailed++
		case errors.Is(answer, events.AlreadyUsed):
			r.MailedBefore++
		case errors.Is(answer, events.NotFound):
			r.Unknown = append(r.Unknown, sent[i])
		case errors.Is(answer, events.Restricted):
			r.Closed = append(r.Closed, sent[i])
		default:
			r.Due = append(r.Due, sent[i])
		}
	}
	return r, err
}
