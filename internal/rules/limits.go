package rules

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
	maxCurrencies  = 1000
	maxWorn        = 250
	maxAffixes     = 250
	// maxOrderBytes is in JSON. BSON takes up to 1.6 times as much, for short affixes.
	maxOrderBytes = 144 << 10
	// maxVaultBytes counts each entry as its id and vaultEntryBytes. In JSON, escapes can double it.
	maxVaultBytes   = 200 << 10
	vaultEntryBytes = 52
)
