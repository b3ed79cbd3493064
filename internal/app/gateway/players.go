package gateway

import (
	"cmp"
	"context"
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Profile is a player apart from the bag, as the gateway and `satchel show` give it.
type Profile struct {
	PlayerID    string                  `json:"playerId"`
	Version     int64                   `json:"version" doc:"0 until a command has applied."`
	Level       int                     `json:"level"`
	AccountID   string                  `json:"accountId,omitempty"`
	BagSlots    int                     `json:"bagSlots"`
	Currencies  map[string]int64        `json:"currencies" doc:"With what regen has added since the last command."`
	Regen       map[string]rules.Refill `json:"regen,omitempty" doc:"Each currency that refills with time."`
	Debts       map[string]int64        `json:"debts,omitempty" doc:"What the player owes, by asset, as in currency:gem. Income of an asset pays its debt first."`
	Equipment   map[string]string       `json:"equipment" doc:"The instance worn in each equipment slot."`
	Restriction *Restriction            `json:"restriction,omitempty" doc:"Absent unless one is in force."`
	UpdatedAt   time.Time               `json:"updatedAt,omitzero"`
}

// Restriction is what stops a player's commands.
type Restriction struct {
	Scope   commands.Scope `json:"scope" enum:"all,transfers"`
	Until   *time.Time     `json:"until,omitempty" doc:"Absent if it does not end by itself."`
	Closed  bool           `json:"closed,omitzero" doc:"The account has ended."`
	Closing bool           `json:"closing,omitzero" doc:"A closed account still holds something, which the sweeper is clearing."`
}

func presentRestriction(r *state.Restriction) *Restriction {
	if !r.InForce(time.Now()) {
		return nil
	}
	return &Restriction{r.Scope, r.Until, r.Closed, r.Closing}
}

// PresentProfile adds what follows from the catalog: the default bag size, and regen up to now.
func PresentProfile(p state.Profile, c *catalog.Catalog) Profile {
	outlook := outlookOf(store.Holdings{Profile: p}, c)
	balances, refills := outlook.Wallet()
	return Profile{
		PlayerID: p.PlayerID, Version: p.Version, Level: p.Level, AccountID: p.AccountID,
		BagSlots: cmp.Or(p.BagSlots, c.Bag.Slots), Currencies: balances, Regen: refills, Equipment: p.Equipment, UpdatedAt: p.UpdatedAt,
		Restriction: presentRestriction(p.Restriction), Debts: outlook.Debts(),
	}
}

// Lobby is what a game server needs when a player enters.
type Lobby struct {
	Profile
	Page     int           `json:"page"`
	Slots    []events.Slot `json:"slots" doc:"The page's filled slots, in order."`
	NextPage int           `json:"nextPage,omitzero" doc:"The next page that may hold anything. Absent if the rest of the bag is empty."`
}

type bagPage struct {
	Lobby
	Instances []events.Instance `json:"instances" doc:"The instances in these slots."`
}

func presentInstance(i *state.Instance) events.Instance { return i.Instance }

type bagInput struct {
	OfPlayer
	Page int `query:"page" minimum:"0" doc:"Page n holds slots 100n to 100n+99."`
}

type instancesInput struct {
	OfPlayer
	Location   string `query:"location" enum:"bag,equipped"`
	TemplateID id     `query:"templateId"`
	Paging
}

type answerInput struct {
	OfPlayer
	RequestID id `path:"requestId"`
}

func (g *gateway) addPlayerRoutes() {
	get(g, "/v1/players/{playerId}/lobby", "getLobby", "A player's profile and one page of the bag",
		func(ctx context.Context, in *bagInput) (Lobby, error) {
			bag, err := g.readBag(ctx, in, g.players.Lobby)
			return bag.Lobby, err
		})
	get(g, "/v1/players/{playerId}/bag", "getBagPage", "The lobby, with the instances on that page",
		func(ctx context.Context, in *bagInput) (bagPage, error) { return g.readBag(ctx, in, g.players.BagPage) })
	get(g, "/v1/players/{playerId}/instances", "listInstances", "The instances that a player carries or wears",
		func(ctx context.Context, in *instancesInput) (page[events.Instance], error) {
			held, err := g.players.PlayerInstances(ctx, in.player(), in.Location, string(in.TemplateID), in.stored())
			return presentPage(held, presentInstance), err
		})
	get(g, "/v1/players/{playerId}/requests/{requestId}", "getAnswer", "The first answer that a request got", g.readAnswer)
	get(g, "/v1/instances/{instanceId}", "getInstance", "An instance, destroyed or not",
		func(ctx context.Context, in *OfInstance) (events.Instance, error) {
			instance, err := store.Find[*state.Instance](ctx, g.documents, string(in.InstanceID))
			return found("instance", in.InstanceID, instance, err, presentInstance)
		})
}

func (g *gateway) readBag(ctx context.Context, in *bagInput, read func(context.Context, string, int) (store.Holdings, error)) (bagPage, error) {
	if err := g.replays.check(ctx, in.player()); err != nil {
		return bagPage{}, err
	}
	latest, err := g.catalogs.latest(ctx)
	if err != nil {
		return bagPage{}, err
	}
	held, err := read(ctx, in.player(), in.Page)
	return bagPage{Lobby{PresentProfile(held.Profile, latest), in.Page, held.Slots, held.NextChunk}, held.Instances}, err
}

func (g *gateway) readAnswer(ctx context.Context, in *answerInput) (events.Result, error) {
	if err := g.replays.check(ctx, in.player()); err != nil {
		return events.Result{}, err
	}
	entry, err := g.players.Answer(ctx, store.Request{PlayerID: in.player(), ID: intake.CanonicalID(string(in.RequestID))})
	var event *state.Event
	if entry != nil {
		event, err = state.Decode(entry.Event)
	}
	return found("answer yet to request", in.RequestID, event, err, (*state.Event).Result)
}
