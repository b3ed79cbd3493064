package fold

import (
	"bytes"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// Provenance is each instance's life, a step for every change from its minting on.
var Provenance = View{query.ProvenanceView, []query.Table{query.StepsTable}, foldProvenance}

func foldProvenance(batch []*events.Event) (Change, error) {
	steps := additions{table: query.StepsTable}
	for _, e := range batch {
		// Most events change no instance, and searching is far cheaper than decoding.
		if !bytes.Contains(e.Data.Replay, []byte(`"instances"`)) {
			continue
		}
		effects, err := effectsOf[state.Effects](e)
		if err != nil {
			return nil, err
		}
		left := map[string][]string{}
		for _, posting := range e.Data.Postings {
			left[posting.InstanceID] = append(left[posting.InstanceID], posting.From)
		}
		for _, image := range effects.Instances {
			step := query.Step{EventRef: RefOf(e), InstanceVersion: image.Version, Instance: image.Instance}
			if accounts := left[image.InstanceID]; accounts != nil {
				step.From, step.Through = accounts[0], accounts[1:]
			}
			// A batch command has one outcome, and does not say which of its instances had it.
			if len(effects.Instances) == 1 {
				step.Outcome = e.Data.Outcome
			}
			steps.rows = append(steps.rows, Row{Key: step.Key(), Value: step})
		}
	}
	return steps, nil
}
