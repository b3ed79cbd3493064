package rules

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// journal is what an event says of each step.
type journal struct {
	steps []events.Step
	// current is the step that is running, or whose roll is being made.
	current int
	// drawBytes is no more than the draws take in JSON.
	drawBytes int
	// tallies has the place of each kind of draw in its step, once draws are tallied.
	tallies map[drawKind]int
}

type drawKind struct {
	step, entry           int
	table                 string
	also, pity, duplicate bool
}

// rolledStepBytes is what a roll adds to its step besides draws: the span of its postings, and brackets.
const rolledStepBytes = 48

const maxStepPayloadBytes = 4 << 10

func stepOf(payload commands.Payload) events.Step {
	step := events.Step{Command: payload.CommandType()}
	if _, isText := payload.(commands.AdminUpload); definitionOf(payload).Global && !isText {
		if text, err := json.Marshal(payload, json.Deterministic(true)); err == nil && len(text) <= maxStepPayloadBytes {
			step.Payload = text
		}
	}
	switch c := payload.(type) {
	case commands.ShopBuy:
		step.OfferID, step.Count = c.OfferID, c.Count
	case commands.Craft:
		step.RecipeID, step.Count = c.RecipeID, c.Count
	case commands.LootRoll:
		step.Count = c.Count
	case commands.ItemUse:
		step.Count = c.Count
	case commands.ItemUpgrade:
		step.InstanceID = c.InstanceID
	case commands.ItemRepair:
		step.InstanceID = c.InstanceID
	}
	return step
}

// notePostings gives the current step of a batch the postings from an index on.
func (d *draft) notePostings(from int) {
	if _, isBatch := d.request.Payload.(commands.Batch); !isBatch || from == len(d.postings) {
		return
	}
	spans := &d.steps[d.current].Postings
	if last := len(*spans) - 1; last >= 0 && (*spans)[last][1] == from {
		(*spans)[last][1] = len(d.postings)
	} else {
		*spans = append(*spans, [2]int{from, len(d.postings)})
	}
}

// noteDraw turns to tallies as soon as the draws alone are too large, which bounds their memory.
func (d *draft) noteDraw(draw events.Draw) {
	if d.Format < format.Two {
		return
	}
	if d.tallied {
		d.tally(d.current, draw)
		return
	}
	d.steps[d.current].Draws = append(d.steps[d.current].Draws, draw)
	d.drawBytes += len(`{"table":"","entry":0}`) + len(draw.Table)
	for id := range draw.Goods.Currencies {
		d.drawBytes += len(`"":1`) + len(id)
	}
	for _, items := range [][]commands.Item{draw.Goods.Items, draw.Replaced} {
		for _, item := range items {
			d.drawBytes += len(`{"templateId":"","quantity":1}`) + len(item.TemplateID)
		}
	}
	if d.drawBytes > maxEventBytes {
		d.journal, d.tallied = d.inTallies(), true
	}
}

func (j *journal) tally(step int, draw events.Draw) {
	draws, kind := &j.steps[step].Draws, drawKind{step, draw.Entry, draw.Table, draw.Also, draw.Pity, draw.Duplicate}
	i, seen := j.tallies[kind]
	if !seen {
		i = len(*draws)
		set(&j.tallies, kind, i)
		*draws = append(*draws, events.Draw{Table: draw.Table, Entry: draw.Entry, Also: draw.Also, Pity: draw.Pity, Duplicate: draw.Duplicate})
	}
	(*draws)[i].Times++
}

func (j *journal) inTallies() journal {
	tallied := journal{steps: slices.Clone(j.steps), current: j.current}
	for i, step := range j.steps {
		tallied.steps[i].Draws = nil
		for _, draw := range step.Draws {
			tallied.tally(i, draw)
		}
	}
	return tallied
}

// publishedSteps has tallies while rolls are still to come: that is the form for which room is kept.
func (d *draft) publishedSteps() []events.Step {
	switch {
	case d.Format < format.Two:
		return nil
	case len(d.chances) > 0 && d.rng == nil && !d.tallied:
		return d.inTallies().steps
	}
	return d.steps
}
