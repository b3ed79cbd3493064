package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/liveops/idlist"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// playersSite is one running system, which the subtests share.
type playersSite struct{ *rig.Rig }

func (s playersSite) run(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, exit := s.CLI(t, "", args...)
	require.Zero(t, exit, stderr)
	return stdout
}

func (s playersSite) inbox(t *testing.T, playerID string, limit int) (ids []string) {
	t.Helper()
	for paging := (store.Paging{Limit: limit}); ; {
		page, err := store.Inboxes{Players: s.Store, Documents: s.Store, Escrows: s.Store}.Page(t.Context(), playerID, time.Now(), paging)
		require.NoError(t, err)
		require.LessOrEqual(t, len(page.Items), limit)
		for _, mail := range page.Items {
			ids = append(ids, mail.ID)
		}
		if paging.Cursor = page.Next; page.Next == "" {
			return ids
		}
	}
}

func TestLookingAfterPlayers(t *testing.T) {
	t.Parallel()
	s := playersSite{rig.New(t, 2)}
	s.Start(t, "processor")
	s.Start(t, "projector", "--views=audit")
	t.Run("a list is mailed once", s.mailAList)
	t.Run("a run that loses its answers mails nobody twice", s.loseAnswers)
	t.Run("a restricted seller leaves the market", s.restrictASeller)
	t.Run("a player is exported and closed", s.exportAndClose)
	t.Run("a broadcast reaches those who exist", s.broadcast)

	require.NoError(t, s.Verify(t).Err())
}

func (s playersSite) mailAList(t *testing.T) {
	for _, id := range []string{"ann", "용사", "cy", "gone"} {
		s.Apply(t, id, commands.PlayerUpdate{})
	}
	s.Apply(t, "cy", commands.PlayerRestrict{Scope: commands.ScopeAll})
	s.Apply(t, "gone", commands.PlayerClose{})
	mail := func(list, goods string, flags ...string) (string, int) {
		path := filepath.Join(t.TempDir(), "list.csv")
		require.NoError(t, os.WriteFile(path, []byte(list), 0o600))
		stdout, stderr, exit := s.CLI(t, "", append([]string{"mail", "send", "--to", path, "--goods", goods}, flags...)...)
		return stdout + stderr, exit
	}
	const list, gold = "\ufeffName;Player ID\r\nA;ann\r\nT;tpyo\r\nY;용사\r\nG;gone\r\nA;ann\r\n", `{"currencies":{"gold":5}}`

	said, exit := mail(list, gold, "--dry-run")
	assert.Zero(t, exit)
	assert.Contains(t, said, `line 3: unknown player "tpyo"`)
	assert.Contains(t, said, "2 would be mailed 5 gold; 0 mailed before, 1 unknown, 1 closed, 1 listed again")
	said, exit = mail(list, `{"currencies":{"glod":5}}`, "--dry-run")
	assert.Equal(t, 1, exit)
	assert.Contains(t, said, `no currency "glod"`)
	said, exit = mail("ann\n1.23E+17\n", gold)
	assert.Equal(t, 1, exit)
	assert.Contains(t, said, "line 2")
	require.Empty(t, s.inbox(t, "ann", 9))

	said, exit = mail(list, gold)
	assert.Equal(t, 1, exit)
	assert.Contains(t, said, "2 mailed 5 gold")
	existing, err := s.Store.Existing(t.Context(), []string{"tpyo"})
	require.NoError(t, err)
	assert.Empty(t, existing)

	said, exit = mail("cy\n용사\nann\n", `{"Currencies":{"gold":"5"}}`, "--reason=again")
	assert.Zero(t, exit)
	assert.Contains(t, said, "1 mailed 5 gold; 2 mailed before")
	_, exit = mail("cy\n", gold, "--name=second")
	assert.Zero(t, exit)
	for id, want := range map[string]int{"ann": 1, "용사": 1, "cy": 2, "gone": 0} {
		assert.Len(t, s.inbox(t, id, 9), want, id)
	}
}

// deaf sends commands, and is cut off before any answer.
type deaf struct{ liveops.Sender }

func (d deaf) Do(ctx context.Context, command commands.Command) (events.Result, error) {
	_, _ = d.Sender.Do(ctx, command)
	return events.Result{}, client.ErrOutcomeUnknown
}

func (s playersSite) loseAnswers(t *testing.T) {
	s.Apply(t, "unlucky", commands.PlayerUpdate{})
	mailing := liveops.Mailing{Mail: commands.MailGrant{Goods: client.Currency("gold", 1)}}
	// Both runs were planned before either had sent anything.
	plan := liveops.Recipients{Due: []idlist.ID{{PlayerID: "unlucky"}}}
	got, err := mailing.Send(t.Context(), deaf{s.Client}, liveops.Action{RequestID: "killed"}, plan, func() {})
	require.ErrorIs(t, err, client.ErrOutcomeUnknown)
	require.Equal(t, plan, got)
	got, err = mailing.Send(t.Context(), s.Client, liveops.Action{RequestID: "again"}, plan, func() {})
	require.NoError(t, err)
	require.Equal(t, liveops.Recipients{MailedBefore: 1}, got)
	require.Len(t, s.inbox(t, "unlucky", 9), 1)
}

func (s playersSite) restrictASeller(t *testing.T) {
	list := func(seller string, price int64) string {
		s.Apply(t, seller, commands.Grant(client.Items("1002", 1)))
		return s.Apply(t, seller, commands.MarketList{Goods: client.Items("1002", 1), Currency: "gold", Price: price}).Created.Orders[0]
	}
	cheapest := func() string {
		page, err := store.SearchTakeable(t.Context(), s.Store, s.Store, store.MarketQuery{}, time.Now(), store.Paging{Limit: 1})
		require.NoError(t, err)
		require.Len(t, page.Items, 1)
		return page.Items[0].ID
	}
	cheap, _, fair := list("cheat", 1), list("cheat", 2), list("honest", 30)
	require.Nil(t, s.Send(t, client.Restrict("cheat", commands.ScopeTransfers, time.Now().Add(time.Hour))).Error)
	assert.Contains(t, s.run(t, "show", "cheat"), "Restricted (transfers), ends 2")
	assert.Equal(t, fair, cheapest())
	assert.ErrorIs(t, s.Send(t, client.NewCommand("honest", commands.MarketBuy{OrderID: cheap})).Error, events.Restricted)
	s.Apply(t, "cheat", commands.PlayerRestrict{Scope: commands.ScopeNone})
	assert.Equal(t, cheap, cheapest())
}

func (s playersSite) exportAndClose(t *testing.T) {
	const account = "someone@example.com"
	gold := client.Currency("gold", 10)
	s.Apply(t, "leaver", commands.PlayerUpdate{AccountID: new(account), BagSlots: new(5000)})
	// Three events' worth, so that the sweeper is needed twice.
	for range 3 {
		s.Apply(t, "leaver", commands.Grant(client.Items("1002", 99*1400)))
	}
	require.Nil(t, s.Send(t, client.Redeem("leaver", "receipt", client.Currency("gold", 20))).Error)
	s.Apply(t, "friend", commands.Grant(client.Currency("gold", 30)))
	s.Apply(t, "friend", commands.MailSend{To: "leaver", Goods: gold})
	s.Apply(t, "friend", commands.TradeOffer{To: "leaver", Give: gold})
	auction := s.Apply(t, "friend", commands.MarketList{Goods: gold, Currency: "gold", Price: 1, Auction: true}).Created.Orders[0]
	s.Apply(t, "leaver", commands.MarketBid{OrderID: auction, Amount: 5})
	s.Apply(t, "leaver", commands.CounterSet{Name: "pity:chest", Value: 1})
	s.Apply(t, "leaver", commands.Batch{Commands: []commands.Payload{
		commands.GuildCreate{GuildID: "g"}, commands.GuildSetMember{GuildID: "g", MemberID: "friend", Role: commands.RoleMember},
	}})

	var exported struct {
		Profile                                state.Profile
		Slots                                  []events.Slot
		Counters, Mail, Trades, Orders, Guilds []json.RawMessage
		OnceKeys                               []state.OnceKey
		History                                []events.Event
		OthersCommands                         []query.Entry
	}
	require.NoError(t, json.Unmarshal([]byte(s.run(t, "export", "leaver", "--wait=2m")), &exported))
	assert.Equal(t, account, exported.Profile.AccountID)
	assert.Len(t, exported.Slots, 4200)
	assert.Len(t, slices.Concat(exported.Counters, exported.Mail, exported.Trades, exported.Orders, exported.Guilds), 5)
	require.Len(t, exported.OnceKeys, 1)
	assert.Equal(t, "receipt", exported.OnceKeys[0].ID)
	require.Len(t, exported.History, 8)
	for i, event := range exported.History {
		assert.EqualValues(t, i+1, event.Data.Version)
	}
	assert.Len(t, exported.OthersCommands, 2)

	require.Nil(t, s.Send(t, client.CloseAccount("leaver")).Error)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		held, err := s.Store.Lobby(t.Context(), "leaver", 0)
		require.NoError(c, err)
		require.False(c, held.Profile.Restriction.Closing)
	}, 2*time.Minute, 50*time.Millisecond)
	after := s.run(t, "export", "leaver", "--wait=2m")
	assert.NotContains(t, after, account)
	exported.Profile = state.Profile{}
	require.NoError(t, json.Unmarshal([]byte(after), &exported))
	assert.Empty(t, exported.Profile.Currencies)
	assert.Empty(t, exported.Slots)
	assert.Empty(t, slices.Concat(exported.Mail, exported.Trades, exported.Orders, exported.Guilds))
	assert.EqualValues(t, 20, s.Apply(t, "friend", commands.MailClaim{}).Changed.Currencies["gold"])
	s.Apply(t, "friend", commands.GuildDisband{GuildID: "g"})
}

func (s playersSite) broadcast(t *testing.T) {
	s.Apply(t, "veteran", commands.PlayerUpdate{Level: new(9)})
	own := s.Apply(t, "veteran", commands.MailGrant{Goods: client.Currency("gold", 1)}).Created.Mail[0]
	s.Apply(t, "novice", commands.PlayerUpdate{})
	broadcast := func(gold int, flags ...string) string {
		return strings.TrimSpace(s.run(t, append([]string{"mail", "broadcast", "--goods", fmt.Sprintf(`{"currencies":{"gold":%d}}`, gold)}, flags...)...))
	}
	all := broadcast(10, "--message-key=outage", "--expires-in=1h", "--request-id=once")
	require.Equal(t, all, broadcast(10, "--message-key=outage", "--expires-in=1h", "--request-id=once"))
	high := broadcast(100, "--min-level=5")
	s.Apply(t, "newcomer", commands.PlayerUpdate{Level: new(9)})

	for limit := 1; limit <= 4; limit++ {
		assert.Equal(t, []string{all, high, own}, s.inbox(t, "veteran", limit))
	}
	assert.Equal(t, []string{all}, s.inbox(t, "novice", 1))
	assert.Empty(t, s.inbox(t, "newcomer", 1))
	assert.Regexp(t, all+` +broadcast +- +outage +2\S+ +10 gold`, s.run(t, "show", "novice"))

	assert.EqualValues(t, 111, s.Apply(t, "veteran", commands.MailClaim{}).Changed.Currencies["gold"])
	assert.Empty(t, s.inbox(t, "veteran", 9))
	s.run(t, "mail", "withdraw", all)
	assert.ErrorIs(t, s.Send(t, client.NewCommand("novice", commands.MailClaim{MailID: all})).Error, events.Closed)
	listed := s.run(t, "mail", "list")
	assert.Regexp(t, all+` +cancelled .*\n`+high+` +open .* never +5 up +- +100 gold`, listed)

	// A level that changes leaves the player's mark with one still waiting, which a replay must restore.
	waiting := broadcast(1000, "--max-level=1")
	s.Apply(t, "novice", commands.PlayerUpdate{Level: new(2)})
	s.MustReplay(t)
	assert.Equal(t, []string{waiting}, s.inbox(t, "novice", 9))
	assert.Empty(t, s.inbox(t, "newcomer", 9))
	assert.EqualValues(t, 1000, s.Apply(t, "novice", commands.MailClaim{}).Changed.Currencies["gold"])
}
