package clawback

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/events"
)

// sketch is the part of an event that planning reads. Decoding is most of its time.
type sketch struct {
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"`
	Data    struct {
		SchemaVersion int               `json:"schemaVersion"`
		RequestID     string            `json:"requestId"`
		Command       string            `json:"command"`
		Status        events.Status     `json:"status"`
		Version       int64             `json:"version"`
		Postings      []events.Posting  `json:"postings"`
		Reason        string            `json:"reason"`
		Metadata      map[string]string `json:"metadata"`
		Catalog       string            `json:"catalog"`
		Steps         []struct {
			events.Step
			Draws []drawn `json:"draws"`
		} `json:"steps"`
		Replay struct {
			After   []state.Origin `json:"after"`
			Effects struct {
				Mail   []*state.Mail  `json:"mail"`
				Trades []*state.Trade `json:"trades"`
				Orders []*state.Order `json:"orders"`
				Vaults []*state.Vault `json:"vaults"`
			} `json:"effects"`
		} `json:"replay"`
	} `json:"data"`
}

type drawn struct {
	Table string `json:"table"`
}

// decode leaves to state.Decode a format 1 upgrade or repair, whose instance only an image names, and any event that it would refuse.
func decode(encoded []byte) (*state.Event, error) {
	var s sketch
	// The ledger's own encoder wrote it, so no name is repeated.
	err := json.Unmarshal(encoded, &s, jsontext.AllowDuplicateNames(true))
	d := &s.Data
	if err != nil || d.SchemaVersion < 1 || d.SchemaVersion > events.LatestSchemaVersion || len(d.Steps) == 0 && paysUpkeep(d.Postings) {
		return state.Decode(encoded)
	}
	e := &state.Event{Envelope: events.Envelope{Subject: s.Subject, Time: s.Time}}
	e.Data.Data = events.Data{
		RequestID: d.RequestID, Command: d.Command, Status: d.Status, Version: d.Version, Postings: d.Postings,
		Reason: d.Reason, Metadata: d.Metadata, Catalog: d.Catalog,
	}
	for _, step := range d.Steps {
		for _, draw := range slices.Compact(step.Draws) {
			if draw.Table != step.LootID {
				step.Step.Draws = append(step.Step.Draws, events.Draw{Table: draw.Table})
			}
		}
		e.Data.Steps = append(e.Data.Steps, step.Step)
	}
	effects := d.Replay.Effects
	e.Data.Replay.After = d.Replay.After
	e.Data.Replay.Effects.Images = state.Images{Mail: effects.Mail, Trades: effects.Trades, Orders: effects.Orders, Vaults: effects.Vaults}
	return e, nil
}
