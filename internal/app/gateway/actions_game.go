package gateway

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/satchel/satchel/internal/app/gateway/access"
	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/pkg/commands"
)

// gameRoles may act on the whole game, as admin may.
var gameRoles = []access.Role{access.Economy}

func (g *gateway) addGameActions() {
	g.addSwitchActions()
	g.addCatalogActions()
	g.addBroadcastActions()
	g.addMailingAction()
	g.addClawbackActions()
}

// rehearseGlobal fails as the rules would on a command for the whole namespace.
func (g *gateway) rehearseGlobal(ctx context.Context, by liveops.Action, payload commands.Payload) error {
	_, err := g.rehearse(ctx, by.Command(commands.NamespacePlayerID, payload))
	return err
}

// requireFormat is for the operations that no single command can rehearse.
func (g *gateway) requireFormat(ctx context.Context, what string) error {
	active, err := g.db.Format(ctx)
	if err != nil {
		return err
	}
	if active == 0 {
		return desk.Refuse("No processor has run in this namespace yet.")
	}
	if err := active.Allow(what, format.Two); err != nil {
		return desk.Refuse("%v.", err)
	}
	return nil
}

// grouped is Sprintf with commas between thousands.
func grouped(layout string, args ...any) string {
	return message.NewPrinter(language.English).Sprintf(layout, args...)
}

// counted takes a noun whose plural adds an s.
func counted[N int | int64](count N, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return grouped("%d %ss", count, noun)
}

// inUTC names its zone, since an approver may read it in another.
func inUTC(at time.Time) string { return at.UTC().Format("2 Jan 2006 15:04:05 MST") }

func nameGoods(c *catalog.Catalog, goods commands.Goods) string {
	var parts []string
	for _, id := range slices.Sorted(maps.Keys(goods.Currencies)) {
		parts = append(parts, grouped("%d %s", goods.Currencies[id], id))
	}
	for _, item := range goods.Items {
		name := item.TemplateID
		if defined := c.Items[name]; defined != nil && len(defined.Name) > 0 {
			name = NameIn(defined.Name, nil, name) + " (" + name + ")"
		}
		if item.Attributes != nil {
			name += " with set attributes"
		}
		parts = append(parts, grouped("%d × %s", item.Quantity, name))
	}
	return strings.Join(parts, ", ")
}

// withRows leaves out the tables that have none.
func withRows(tables ...desk.EffectTable) []desk.EffectTable {
	return slices.DeleteFunc(tables, func(table desk.EffectTable) bool { return len(table.Rows) == 0 })
}
