package state

import (
	"bytes"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/satchel/satchel/pkg/events"
)

// Replay reads every event of history and needs little of each. Encode always writes the same
// fields in the same order, so these are found by name, and postings and steps are never parsed.
// What is skipped goes unchecked, so only an event that is part of the chain is read this way.

// Skim sets e to an event's subject, time, place, link, request and version, and its replay section
// but for the effects. It reports false for a record that it cannot vouch for, which Decode may still read.
func Skim(encoded []byte, e *Event) bool {
	_, ok := skim(encoded, e)
	return ok
}

// DecodeEffects is Decode for a caller that needs only what Skim gives, and the effects.
func DecodeEffects(encoded []byte) (*Event, error) {
	e := new(Event)
	text, ok := skim(encoded, e)
	effects := &e.Data.Replay.Effects
	if !ok || len(text) > 0 && (json.Unmarshal(text, effects, jsontext.AllowDuplicateNames(true)) != nil || effects.check() != nil) {
		return Decode(encoded)
	}
	return e, nil
}

const replayStart = `,"replay":{"fingerprint":`

// skim returns the text of the effects.
func skim(encoded []byte, e *Event) (effects []byte, ok bool) {
	*e = Event{}
	c, data := cursor{rest: encoded}, &e.Data
	c.upTo(`,"subject":`)
	e.Subject = c.text(`,"time":"`)
	at := c.upTo(`","datacontenttype":"application/json","data":{"schemaVersion":`)
	data.SchemaVersion = int(c.number(`,"partition":`))
	data.Partition = int(c.number(`,"position":`))
	data.Position = c.number(`,"previous":`)
	data.Previous = c.text(`,"requestId":`)
	data.RequestID = c.text(`,"command":`)
	c.upTo(`,"version":`)
	data.Version = c.number(`,"postings":`)
	c.upTo(replayStart)
	// Properties are a sender's own JSON, and may imitate the section.
	if c.lost || bytes.Contains(c.rest, []byte(replayStart)) {
		return nil, false
	}
	c.upTo(`,"log":`)
	data.Replay.Log = c.text(`,"offset":`)
	section, closed := bytes.CutSuffix(c.rest, []byte("}}}"))
	section, effects, _ = bytes.Cut(section, []byte(`,"effects":`))
	offset, after, follows := bytes.Cut(section, []byte(`,"after":`))
	data.Replay.Offset = c.parse(offset)
	return effects, closed && !c.lost && data.SchemaVersion > 0 && data.SchemaVersion <= events.LatestSchemaVersion &&
		e.Time.UnmarshalText(at) == nil && (!follows || json.Unmarshal(after, &data.Replay.After) == nil)
}

// cursor moves through an event by the names of its fields. A name with its quotes cannot be
// mistaken for part of a string, in which quotes are escaped.
type cursor struct {
	rest []byte
	lost bool
}

// upTo returns what comes before a marker, and moves past that.
func (c *cursor) upTo(marker string) (value []byte) {
	value, rest, found := bytes.Cut(c.rest, []byte(marker))
	c.rest, c.lost = rest, c.lost || !found
	return value
}

func (c *cursor) text(next string) string {
	var buffer [128]byte
	text, err := jsontext.AppendUnquote(buffer[:0], c.upTo(next))
	c.lost = c.lost || err != nil
	return string(text)
}

func (c *cursor) number(next string) int64 { return c.parse(c.upTo(next)) }

func (c *cursor) parse(digits []byte) int64 {
	number, err := strconv.ParseInt(string(digits), 10, 64)
	c.lost = c.lost || err != nil
	return number
}

// Head is an event's time and place, which every format keeps alike.
type Head struct {
	Time   time.Time `json:"time"`
	Origin Origin    `json:"data"`
}

// HeadOf returns the zero Head for a record that is not an event.
func HeadOf(encoded []byte) (h Head) {
	if json.Unmarshal(encoded, &h) != nil {
		return Head{}
	}
	return h
}
