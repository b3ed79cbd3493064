package commands

// MaxAmount is the largest amount: 2^53−1, which every JSON parser reads exactly.
const MaxAmount = 1<<53 - 1

// Goods is a set of currencies, stackable items and instances, with at most 500 entries.
type Goods struct {
	Currencies map[string]int64 `json:"currencies,omitempty"`
	Items      []Item           `json:"items,omitempty"`
	Instances  []string         `json:"instances,omitempty"`
}

// Item is a quantity of one template. Giving an equipment template mints instances.
type Item struct {
	TemplateID string `json:"templateId"`
	Quantity   int64  `json:"quantity"`
	// Attributes imports gear from a running game. Only a grant takes it.
	Attributes *Attributes `json:"attributes,omitempty"`
}

// Attributes replaces what the catalog would give a new instance.
type Attributes struct {
	UpgradeLevel int `json:"upgradeLevel,omitzero"`
	// Durability is full when nil.
	Durability *int64 `json:"durability,omitempty"`
	// Affixes are rolled when nil. An empty list means none.
	Affixes []Affix `json:"affixes,omitzero"`
	Bound   bool    `json:"bound,omitzero"`
}

// Affix is one rolled statistic of an instance.
type Affix struct {
	Stat  string  `json:"stat"`
	Value float64 `json:"value"`
}
