package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

// analyst is a signed-in tab, in Seoul, on a free-to-play game.
type analyst struct {
	tab
	r      *rig
	sender *client.Client
}

// open draws a page afresh, and waits for all of it.
func (a analyst) open(fragment string) {
	a.t.Helper()
	_, err := a.Eval(`(hash) => { history.replaceState(null, "", hash); dispatchEvent(new HashChangeEvent("hashchange")); }`, "#"+fragment)
	require.NoError(a.t, err)
	require.NoError(a.t, a.Wait(rod.Eval(`() => !document.querySelector("[aria-busy]")`)))
}

// texts gives what each match of a selector holds, shown or not.
func (a analyst) texts(selector string) (all []string) {
	a.t.Helper()
	found, err := a.Eval(`(selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent)`, selector)
	require.NoError(a.t, err)
	require.NoError(a.t, found.Value.Unmarshal(&all))
	return all
}

func (a analyst) measure(script string) float64 {
	a.t.Helper()
	got, err := a.Eval(script)
	require.NoError(a.t, err)
	return got.Value.Num()
}

func (a analyst) resize(width int) {
	a.t.Helper()
	require.NoError(a.t, a.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: width, Height: 800, DeviceScaleFactor: 1}))
}

func (a analyst) asStaff(player string, payload commands.Payload) {
	a.t.Helper()
	command := client.NewCommand(player, payload)
	command.Actor, command.Reason = "gm:17", "fraud"
	_, err := a.sender.Do(a.t.Context(), command)
	require.NoError(a.t, err)
	a.r.settle(a.t)
}

// longName is as wide as an id may be.
var longName = strings.Repeat("W", 128)

// bazaar is what playBazaar left for the pages to show.
type bazaar struct {
	// Every event is from the minute of start, and before end.
	start, end                  time.Time
	auction, sword, mail, trade string
}

func playBazaar(t *testing.T, r *rig) (made bazaar) {
	made.start = time.Now().UTC().Truncate(time.Minute)
	list := func(goods commands.Goods, price int64) string {
		return r.do(t, "seller", commands.MarketList{Goods: goods, Currency: "gold", Price: price}).Created.Orders[0]
	}
	swords := r.do(t, "seller", commands.PlayerUpdate{BagSlots: new(1000)}, commands.Grant(gold(1000)), commands.Grant(client.Items("sword", 152)),
		commands.Grant(client.Items("card", 5000)), commands.Grant(client.Items("ore", 200)), commands.Grant(client.Items("tonic", 5)),
		commands.Grant(client.Items("hammer", 1)), grantItems(commands.Item{TemplateID: "greatsword", Quantity: 1, Attributes: &commands.Attributes{UpgradeLevel: 1}}),
	).Created.Instances
	r.do(t, longName, commands.PlayerUpdate{BagSlots: new(1000)}, commands.Grant(gold(100_000)), commands.GuildCreate{GuildID: longName})
	made.sword = swords[151]
	for _, order := range []string{list(client.Items("card", 5000), 2), list(client.Items("ore", 10), 50), list(client.Items("tonic", 1), 7), list(client.Items("hammer", 1), 9), list(gear(made.sword), 80)} {
		r.do(t, longName, commands.MarketBuy{OrderID: order})
	}
	made.auction = r.do(t, "seller", commands.MarketList{Goods: gear(swords[150]), Currency: "gold", Price: 20, Auction: true}).Created.Orders[0]
	r.do(t, longName, commands.MarketBid{OrderID: made.auction, Amount: 5000})
	list(gear(swords[:150]...), 3000)
	list(client.Items("ore", 100), 200)
	list(client.Items("ore", 3), 10)
	list(gear(swords[152]), 900)
	sent := r.do(t, longName, commands.MailSend{To: "third", Goods: gold(500)}, commands.TradeOffer{To: "seller", Give: gold(1), Want: client.Items("ore", 1)}).Created
	made.mail, made.trade = sent.Mail[0], sent.Trades[0]
	r.do(t, "third", commands.MailClaim{MailID: made.mail})

	r.do(t, "whale", commands.Grant{Currencies: map[string]int64{"gem_free": 160 * 200, "gold": 300}}, commands.Grant(client.Items("rental", 1)),
		commands.ShopBuy{OfferID: "pull", Count: 100}, commands.ShopBuy{OfferID: "pull", Count: 100}, commands.ShopBuy{OfferID: "daily_ore", Count: 3})
	r.do(t, "whale", commands.Grant(client.Items("tonic", 1)), commands.ItemUse{TemplateID: "tonic", Count: 1},
		commands.Consume(client.Currency("energy", 100)), commands.CounterSet{Name: "pity:five_star", Value: 80})

	// Thirty small sources, and ten sinks that are each larger.
	for i := range 40 {
		command := client.NewCommand("grinder", commands.Grant(client.Currency("pass_xp", 10)))
		if i >= 30 {
			command = client.NewCommand("grinder", commands.Consume(client.Currency("pass_xp", 20)))
		}
		command.Reason = fmt.Sprint("quest:", i)
		r.post(t, command)
	}
	made.end = time.Now().UTC().Truncate(time.Minute).Add(time.Minute)
	r.settle(t)
	return made
}

func TestTheConsoleShowsAnEconomyAsItIs(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../../examples/gacha.catalog.yaml")
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "catalog.yaml")
	changed := strings.NewReplacer("use: {gives:", "use: {cooldownSeconds: 3600, gives:",
		"greatsword: {equipment: {slot: weapon", "greatsword: {equipment: {upgrades: edge, slot: weapon").Replace(string(text))
	require.NoError(t, os.WriteFile(file, []byte(changed+"upgrades: {edge: [{cost: {currencies: {gold: 1}}, chance: 1}]}\n"), 0o600))
	env := testenv.New(t, 1)
	env.Start(t, "processor", "--catalog", file)
	env.Start(t, "projector")
	r := startGateway(t, env, "--command-timeout=2m", "--query-timeout=2m")
	made := playBazaar(t, r)

	sender, err := env.NewClient()
	require.NoError(t, err)
	defer sender.Close()

	b := openTab(t)
	require.NoError(t, proto.EmulationSetTimezoneOverride{TimezoneID: "Asia/Seoul"}.Call(b))
	analyst{tab: b}.resize(1280)
	require.NoError(t, b.Navigate(r.gateway.URL+"/#token="+readToken))
	b.find("nav a", "Economy")
	run := func(name string, check func(analyst, bazaar)) {
		t.Run(name, func(t *testing.T) { check(analyst{tab{b.Page, t}, r, sender}, made) })
	}
	run("market", checkMarketPage)
	run("filters", checkFilters)
	run("cut lists", checkCutLists)
	run("an end time", checkEndTime)
	run("free to play", checkFreeToPlay)
	run("standing", checkStandingNotices)
	run("graph", checkGraphContrast)
	run("phone", checkPhone)
	run("pause", checkPause)
	run("expired minutes", checkExpiredMinutes)
}

func checkMarketPage(a analyst, _ bazaar) {
	const prices = "td[data-label=Price]"
	a.open("/market")
	require.Equal(a.t, []string{"10 gold", "200 gold", "900 gold", "3,000 gold", "5,000 gold"}, a.texts(prices))
	require.Equal(a.t, []string{"3.333", "2", "900", "20", "5,000"}, a.texts("td[data-label=Each]"))
	a.find("tr:last-child", "opened at 20 · next bid from 5,250")
	a.find("td summary", "146 more")
	require.Less(a.t, a.measure(`() => Math.max(...[...document.querySelectorAll("tr")].map((row) => row.offsetHeight))`), 200.0)
	for search, want := range map[string][]string{
		"maxPrice=100":                         {"10 gold"},
		"minPrice=4000":                        {"5,000 gold"},
		"templateId=ore&per=unit":              {"200 gold", "10 gold"},
		"templateId=ore&per=unit&minPrice=2.5": {"10 gold"},
		"auction=true":                         {"5,000 gold"},
		"minUpgradeLevel=1":                    {"900 gold"},
	} {
		a.open("/market?" + search)
		require.Equal(a.t, want, a.texts(prices), search)
		require.Len(a.t, a.texts("select[name=auction], input[name=minUpgradeLevel]"), 2)
	}
}

func checkFilters(a analyst, _ bazaar) {
	a.open("/market?minPrice=0")
	a.submit("[name=maxPrice]", "10.5")
	require.NoError(a.t, a.Wait(rod.Eval(`() => document.querySelectorAll("tbody tr").length === 1`)))
	a.open("/market?minUpgradeLevel=9.5")
	a.find("[role=alert]", "“Upgrade from” must be a whole number from 0 up.")
	a.open("/transfers?id=seller&hops=0")
	a.find("[role=alert]", "“Hops” must be one of its choices.")
	a.open("/player?id=whale&tab=history")
	a.submit("[name=type]", "  shop.buy ")
	require.NoError(a.t, a.Wait(rod.Eval(`() => /type=shop\.buy(&|$)/.test(location.hash)`)))
}

func checkCutLists(a analyst, _ bazaar) {
	a.open("/economy?asset=currency:pass_xp")
	require.Equal(a.t, []string{"22 other sources", "220", "73.3%"}, a.texts(`[aria-label="Largest sources"] tr:last-child td`))
	require.Equal(a.t, []string{"2 other sinks", "40", "20%"}, a.texts(`[aria-label="Largest sinks"] tr:last-child td`))

	a.open("/economy?asset=currency:gold")
	require.Len(a.t, a.texts(`[aria-label$="price in gold"]`), 3)
	require.Equal(a.t, []string{"sword", "tonic"}, a.texts(`[aria-label="2 more sold for gold"] a`))
	a.find(`[aria-label="Top holders now"] tr:last-child`, "Other players, escrows and vaults")
	a.find(`[aria-label^=card] figcaption`, "close 0.0004")
	for _, chart := range []string{"card", "hammer", "Supply", "Active"} {
		labels := a.texts(`[aria-label^=` + chart + `] svg text`)
		require.Greater(a.t, len(labels), 6)
		require.Len(a.t, slices.Compact(slices.Sorted(slices.Values(labels))), len(labels), "%s repeats a label: %v", chart, labels)
	}
}

func xpUntil(period string, end time.Time) string {
	return "/economy?asset=currency:pass_xp&period=" + period + "&until=" + end.Format(time.RFC3339)
}

func checkEndTime(a analyst, made bazaar) {
	for _, period := range []string{"1h", "24h", "90d"} {
		a.open(xpUntil(period, made.start))
		require.Equal(a.t, []string{"0", "0", "0", "0"}, a.texts(".stats dd"), period)
		a.open(xpUntil(period, made.end))
		require.Equal(a.t, []string{"100", "300", "200", "+100"}, a.texts(".stats dd"), period)
		a.find(".coverage", made.end.Add(9*time.Hour).Format("15:04:05")+", Asia/Seoul (GMT+9)")
		require.Empty(a.t, a.texts(".callout"))
	}
}

func checkFreeToPlay(a analyst, _ bazaar) {
	a.open("/player?id=whale")
	a.find(".stats div", "refills to 120, next at")
	a.find(`[aria-label="Rentals in the bag"]`, "until")
	a.open("/player?id=whale&tab=progress")
	a.find("[aria-label=Pity] tr", "five_star80spring: within 10 draws soft pity")
	a.find("[aria-label=Limits] tr", "offer daily_ore3 of 3")
	a.find("[aria-label=Cooldowns] time", "")
	require.Equal(a.t, []string{"limit reached", "open", "not eligible", "open", "open"}, a.texts("[aria-label=Offers] .badge"))

	a.open("/economy?tab=sales")
	require.Equal(a.t, []string{"pull", "200", "1", "32,000 gem_free", "daily_ore", "3", "1", "300 gold"}, a.texts("[aria-label=Offers] td"))
	bought := a.r.do(a.t, "fickle", commands.Grant(gold(100)), commands.ShopBuy{OfferID: "daily_ore", Count: 1})
	a.asStaff("fickle", commands.AdminReverse{RequestID: bought.RequestID})
	a.open("/economy?tab=sales&offerId=daily_ore")
	require.Equal(a.t, []string{"4 (1 refunded)", "400 (100 refunded)"}, a.texts(".stats dd"))

	a.open("/economy?tab=odds&lootId=spring")
	a.find("h2", "200 draws")
	require.Contains(a.t, a.texts(`td[data-label="Printed with pity"]`), "1.605%")
	require.Equal(a.t, "too few draws to tell", a.texts("td[data-label=Verdict]")[4])

	// Real draws cannot be made to miss their odds.
	verdicts, err := a.Eval(`async () => {
		const { verdict } = await import("./js/pages/odds.js");
		return [30, 60, 160, 230].map((wins) => verdict({ wins, rate: wins / 10000, odds: { base: 0.006, withPity: 0.016 } }, 10000).textContent).join();
	}`)
	require.NoError(a.t, err)
	require.Equal(a.t, "below its odds,fits its odds,fits its odds,above its odds", verdicts.Value.Str())
}

func checkStandingNotices(a analyst, _ bazaar) {
	a.r.do(a.t, "cheat", commands.Grant(gold(10)))
	for _, step := range []struct {
		payload commands.Payload
		want    []string
	}{
		{commands.PlayerRestrict{Scope: commands.ScopeTransfers}, []string{"Restricted until it is lifted. Nothing can pass to or from another player."}},
		{commands.PlayerRestrict{Scope: commands.ScopeNone}, nil},
		{commands.AdminRevoke{Goods: gold(1510), Shortfall: commands.ShortfallDebt}, []string{"Owes 1,500 gold. Later income of the same asset pays it off."}},
		{commands.Grant(gold(1500)), nil},
		{commands.PlayerClose{}, []string{"This account is closed. "}},
	} {
		a.asStaff("cheat", step.payload)
		a.open("/player?id=cheat")
		require.ElementsMatch(a.t, step.want, a.texts("main p.callout"))
	}
}

func checkGraphContrast(a analyst, _ bazaar) {
	a.open("/transfers?id=seller&hops=2")
	a.find(".edge.far", "")
	require.GreaterOrEqual(a.t, a.measure(`() => {
		const light = (colour) => colour.match(/\d+/g).slice(0, 3).reduce((sum, c, i) => sum + [0.2126, 0.7152, 0.0722][i] * (c / 255) ** 2.2, 0.05);
		const edge = document.querySelector(".edge.far"), style = getComputedStyle(edge);
		const ratio = light(style.stroke) / light(getComputedStyle(edge.closest(".card")).backgroundColor);
		return Math.max(ratio, 1 / ratio) * style.opacity;
	}`), 3.0, "the least contrast that WCAG allows a drawing")
}

func checkPhone(a analyst, made bazaar) {
	a.resize(360)
	defer a.resize(1280)
	// Any section or tab that is added later is tried too.
	links := func(selector string) (hashes []string) {
		found, err := a.Eval(`(selector) => [...document.querySelectorAll(selector)].map((link) => link.hash.slice(1))`, selector)
		require.NoError(a.t, err)
		require.NoError(a.t, found.Value.Unmarshal(&hashes))
		return hashes
	}
	pages := append(links("#top nav a"), "/player?id="+longName, "/guild?id="+longName, "/transfers?hops=2&id="+longName,
		"/instance?id="+made.sword, "/order?id="+made.auction, "/mail?id="+made.mail, "/trade?id="+made.trade)
	for i := 0; i < len(pages); i++ {
		a.open(pages[i])
		require.Zero(a.t, a.measure(`() => Math.max(...[...document.querySelectorAll("html, .scroll, nav")].map((e) => e.scrollWidth - e.clientWidth))`), pages[i])
		for _, link := range links(".tabs a") {
			if !slices.Contains(pages, link) {
				pages = append(pages, link)
			}
		}
	}
	require.Greater(a.t, len(pages), 16)
}

func checkPause(a analyst, _ bazaar) {
	require.NoError(a.t, a.Mouse.MoveTo(proto.Point{}))
	a.open("/economy?asset=item:rental")
	a.find(".live", "Live")
	a.find(`[aria-label="Market prices"]`, "No sale yet")
	require.NoError(a.t, a.find("[aria-label=Supply] .chart", "").Hover())
	a.find(".live", "Paused while you point")
	a.click("[aria-label=Supply] .chart", "")
	require.NoError(a.t, a.Mouse.MoveTo(proto.Point{}))
	read := a.texts("[aria-label=Supply] figcaption")
	require.NoError(a.t, a.Keyboard.Type(input.ArrowLeft))
	require.NotEqual(a.t, read, a.texts("[aria-label=Supply] figcaption"))
	require.Equal(a.t, []string{"Paused"}, a.texts(".live [role=status]"))
	require.GreaterOrEqual(a.t, a.measure(`() => (scrollTo(0, 9999), document.querySelector(".live").getBoundingClientRect().top)`), 0.0, "it stays in sight")

	rental := a.r.do(a.t, "seller", commands.Grant(client.Items("rental", 1)), commands.Grant(client.Currency("gem_paid", 1))).Created.Instances
	order := a.r.do(a.t, "seller", commands.MarketList{Goods: gear(rental...), Currency: "gold", Price: 33}).Created.Orders[0]
	a.r.do(a.t, longName, commands.MarketBuy{OrderID: order})
	a.r.settle(a.t)
	require.NoError(a.t, a.find(".live button", "Resume").Type(input.Enter))
	a.find(`[aria-label="rental: price in gold"]`, "close 33")
	a.find("[name=asset] option", "gem_paid")
	a.find(".live", "Live")
}

func checkExpiredMinutes(a analyst, made bazaar) {
	// This is what the time to live does, which would take minutes.
	var err error
	if env := a.r.env; testenv.OnPostgres() {
		_, err = env.Postgres.Exec(a.t.Context(), `DELETE FROM "`+env.ViewsName()+`"."economy.1.series" WHERE ends IS NOT NULL`)
	} else {
		_, err = env.Mongo.Database(env.ViewsName()).Collection("economy.1.series").DeleteMany(a.t.Context(), bson.M{"minuteEnd": bson.M{"$exists": true}})
	}
	require.NoError(a.t, err)
	for _, page := range []string{xpUntil("1h", made.end), "/economy?asset=currency:pass_xp"} {
		a.open(page)
		a.find(".callout", "has expired, so this shows all of the hours around it")
		a.find(".coverage", "By the hour")
		require.Equal(a.t, []string{"100", "300", "200", "+100"}, a.texts(".stats dd"))
	}
	a.open(xpUntil("24h", made.start))
	require.Equal(a.t, []string{"0", "0", "0", "0"}, a.texts(".stats dd"))
	a.find(".coverage", made.start.Add(9*time.Hour).Format("15")+":00:00, Asia/Seoul")
}
