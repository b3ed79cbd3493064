package rules

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/core/catalog"
)

// What one command may do.
const (
	maxMinted       = 200
	maxRolls        = 1000
	maxChangedSlots = 2000
	maxEventBytes   = catalog.MaxEventBytes
	maxClaimedMail  = 100
	// maxSkippedMail bounds how far a claim looks past expired mail that the sweeper has yet to close.
	maxSkippedMail = 1000
	// maxMailSearches bounds how often a claim asks the store for deeper mail. Each search finds some.
	maxMailSearches = 4
)

// What may be held. These keep every stored document under 256 KiB, even with ids of 128 bytes.
const (
	maxOpen        = 200
	maxMembers     = 1000
	maxMailEntries = 500
	// One catalog defines fewer than these, but what it defined stays after a patch.
	maxCurrencies   = 1000
	maxWorn         = 250
	maxDebts        = 200
	maxVaultEntries = 1200
	// maxOrderBytes is in JSON. BSON takes up to 1.6 times as much, for short affixes.
	maxOrderBytes = 144 << 10
	// maxVaultBytes is in JSON too. It leaves room in one event for the vault and a full roster.
	maxVaultBytes = 200 << 10
)

// sizeOf returns the bytes in a value's JSON.
func sizeOf[T any](d *draft, value T) (int, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return 0, fmt.Errorf("measuring a %T: %w", value, err)
	}
	d.spend(len(encoded)/bytesPerWork, 1)
	return len(encoded), nil
}

// checkSize rejects a value whose JSON, with extra bytes added, passes a limit.
func checkSize[T any](d *draft, value T, extra, limit int, what string) error {
	size, err := sizeOf(d, value)
	if err == nil && size+extra > limit {
		return overLimit("", "bytes in "+what, int64(size+extra), int64(limit))
	}
	return err
}
