package replay

import (
	"github.com/satchel/satchel/internal/store"
)

// Store is the database as a replay sees it. storetest holds its duties.
type Store interface {
	store.Store
	store.Restorer
}
