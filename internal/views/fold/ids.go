package fold

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// IDs finds events by a request id or by the start of a generated id, and players by their account.
var IDs = View{query.IDsView, []query.Table{query.TagsTable, query.AccountsTable}, foldIDs}

// rowTags is where a row closes. A lookup decodes the whole of each row that has its tag.
const rowTags = 500

func foldIDs(batch []*events.Event) (Change, error) {
	tags, accounts := additions{table: query.TagsTable}, map[string]query.Tags{}
	var row query.Tags
	for i, e := range batch {
		for _, tag := range tagsOf(e) {
			row.Add(tag, e.Data.Partition, e.Data.Position)
		}
		if len(row.Tags) >= rowTags || i == len(batch)-1 {
			tags.rows, row = append(tags.rows, Row{Key: RefOf(e).Order(), Value: row}), query.Tags{}
		}
		if !bytes.Contains(e.Data.Replay, []byte(`"accountId"`)) {
			continue
		}
		effects, err := effectsOf[struct {
			AccountID *string `json:"accountId"`
		}](e)
		if err != nil {
			return nil, err
		}
		switch id := effects.AccountID; {
		case id == nil:
		case *id == "":
			accounts[e.Subject] = query.Tags{}
		default:
			accounts[e.Subject] = query.Tags{Tags: []query.Tag{query.AccountTag(*id)}}
		}
	}
	players := additions{table: query.AccountsTable}
	for _, key := range slices.Sorted(maps.Keys(accounts)) {
		players.rows = append(players.rows, Row{Key: key, Value: accounts[key]})
	}
	return changes{tags, players}, nil
}

func tagsOf(e *events.Event) []query.Tag {
	tags := []query.Tag{query.RequestTag(intake.CanonicalID(e.Data.RequestID))}
	for _, account := range DocumentsOf(&e.Data) {
		_, id, _ := strings.Cut(account, ":")
		tags = append(tags, query.DocumentTag(id))
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// DocumentsOf names the instances that an event made, as "instance:" and an id, and the escrows that it touched, by account.
func DocumentsOf(data *events.Data) (names []string) {
	for _, id := range data.Created.Instances {
		names = append(names, "instance:"+id)
	}
	note := func(account string) {
		if kind, _, _ := strings.Cut(account, ":"); kind == "mail" || kind == "trade" || kind == "order" {
			names = append(names, account)
		}
	}
	for _, posting := range data.Postings {
		note(posting.From)
		note(posting.To)
	}
	// A trade that only asks for goods has no posting.
	for _, notice := range data.Notices {
		note(notice.About)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
