package gateway

import (
	"context"
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/store"
)

func (g *gateway) addOutlookRoutes() {
	get(g, "/v1/players/{playerId}/offers", "listOffers", "The open offers, as they stand for a player",
		func(ctx context.Context, in *OfPlayer) (page[rules.OpenOffer], error) {
			outlook, err := g.readOutlook(ctx, in.player(), offersRequireItems)
			if err != nil {
				return page[rules.OpenOffer]{}, err
			}
			offers, err := outlook.Offers()
			return page[rules.OpenOffer]{Items: offers}, err
		})
	get(g, "/v1/players/{playerId}/counters", "listCounters", "A player's pity, limits, cooldowns and regen",
		func(ctx context.Context, in *OfPlayer) (page[rules.Counter], error) {
			outlook, err := g.readOutlook(ctx, in.player(), func(*catalog.Catalog) bool { return false })
			if err != nil {
				return page[rules.Counter]{}, err
			}
			return page[rules.Counter]{Items: outlook.Counters()}, nil
		})
}

func offersRequireItems(c *catalog.Catalog) bool {
	for _, offer := range c.Offers {
		if offer.Requires != nil && len(offer.Requires.Goods.Items) > 0 {
			return true
		}
	}
	return false
}

// readOutlook reads the bag, which may be large, only if it matters.
func (g *gateway) readOutlook(ctx context.Context, playerID string, needsBag func(*catalog.Catalog) bool) (rules.Outlook, error) {
	if err := g.replays.check(ctx, playerID); err != nil {
		return rules.Outlook{}, err
	}
	inUse, err := g.catalogs.current(ctx)
	if err != nil {
		return rules.Outlook{}, err
	}
	read := g.players.Counters
	if needsBag(inUse.Catalog) {
		read = g.players.Inventory
	}
	held, err := read(ctx, playerID)
	return outlookOf(held, inUse.Catalog).Under(inUse.Controls), err
}

func outlookOf(held store.Holdings, c *catalog.Catalog) rules.Outlook {
	return rules.NewOutlook(held.Owned(), held.Instances, c, time.Now())
}
