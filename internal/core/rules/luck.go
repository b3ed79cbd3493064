package rules

import (
	"crypto/hmac"
	"crypto/sha256"
	"math/rand/v2"
)

// luck keeps a command's rolls until it is sure to be accepted. A rejection is free, so one that
// followed a roll would be a reroll. No step can see a roll, since the only way to one is chance.
type luck struct {
	chances []chance
	// keptWork and keptBytes are kept free in the budget and in the event, for the worst luck.
	keptWork, keptBytes int64
	// openings counts those of each table that are yet to be rolled. keptBytes leaves their instances out.
	openings map[string]int64
	// rng is nil until the last step is done.
	rng *rand.Rand

	rolls     float64
	upgrading map[string]levels
	// staked has the instances that an upgrade of this command could destroy.
	staked map[string]bool
}

// chance is a roll that a step has put off.
type chance struct {
	step int
	roll func(*rand.Rand) error
}

// chance has roll called after the last step, in the order of the calls. The caller makes every
// check first, since roll must not reject, and gives the most work that it can take and the most
// bytes that it can add to the event. Goods that roll gives with giveOrMail always arrive.
func (d *draft) chance(work, bytes int64, roll func(*rand.Rand) error) error {
	if d.rng != nil {
		return roll(d.rng)
	}
	if bytes > 0 {
		bytes = sum(bytes, rolledStepBytes)
	}
	d.keptWork, d.keptBytes = sum(d.keptWork, work), sum(d.keptBytes, bytes)
	d.chances = append(d.chances, chance{d.current, roll})
	return nil
}

// luckBytes is the most that the rolls can add to the event.
func (d *draft) luckBytes() int64 {
	bytes := d.keptBytes
	for lootID, count := range d.openings {
		bytes = sum(bytes, d.Catalog.Opening(lootID).InstanceBytes(count))
	}
	return bytes
}

// inTurn records something once the rolls of earlier steps are made, which may be now.
func (d *draft) inTurn(record func()) error {
	if len(d.chances) == 0 {
		record()
		return nil
	}
	return d.chance(0, 0, func(*rand.Rand) error {
		record()
		return nil
	})
}

// settle makes the rolls. They are the same for every try at one request, and cannot be foreseen
// without the secret.
func (d *draft) settle() error {
	mac := hmac.New(sha256.New, d.Secret)
	mac.Write(frame(nil, d.request.PlayerID, d.request.CanonicalID))
	d.rng = rand.New(rand.NewChaCha8([32]byte(mac.Sum(nil)))) //nolint:gosec // ChaCha8 is a cryptographic generator.
	for _, c := range d.chances {
		posted := len(d.postings)
		d.current = c.step
		if err := c.roll(d.rng); err != nil {
			return err
		}
		d.notePostings(posted)
	}
	return nil
}

// mailBytes is what an empty mail to the player adds to an event. It names them twice, and escapes
// may double each byte.
func (d *draft) mailBytes() int64 { return 512 + 4*int64(len(d.request.PlayerID)) }
