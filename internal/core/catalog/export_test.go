package catalog

// OddsWithin is Odds with a budget that a test can use up quickly.
var OddsWithin = (*Catalog).odds
