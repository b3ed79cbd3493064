package rules

import (
	"fmt"

	"github.com/go-json-experiment/json"
)

// What one command may do.
const (
	maxMinted       = 200
	maxRolls        = 1000
	maxChangedSlots = 2000
	maxEventBytes   = 512 << 10
	maxClaimedMail  = 100
	// maxSkippedMail bounds how far a claim looks past expired mail that the sweeper has yet to close.
	maxSkippedMail = 1000
)

// What may be held. These keep every stored document under 256 KiB, even with ids of 128 bytes.
const (
	maxOpen        = 200
	maxMembers     = 1000
	maxMailEntries = 500
	// One catalog defines fewer than these, but what it defined stays after a patch.
	maxCurrencies   = 1000
	maxWorn         = 250
	maxVaultEntries = 1200
	// maxOrderBytes is in JSON. BSON takes up to 1.6 times as much, for short affixes.
	maxOrderBytes = 144 << 10
	// maxVaultBytes is in JSON too. It leaves room in one event for the vault and a full roster.
	maxVaultBytes = 200 << 10
)

// checkSize rejects a value whose JSON, with extra bytes added, passes a limit.
func checkSize[T any](value T, extra, limit int, what string) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("measuring %s: %w", what, err)
	}
	if size := len(encoded) + extra; size > limit {
		return overLimit("", "bytes in "+what, int64(size), int64(limit))
	}
	return nil
}
