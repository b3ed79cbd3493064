package copies

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

var (
	// ErrNotBuilt means that no projector has ever run a view.
	ErrNotBuilt = errors.New("no projector has built it yet")
	// ErrMoved means that a copy was advanced, retired or removed since it was read.
	ErrMoved = errors.New("the view's position was changed by another writer")
)

// Lister reads the record of copies.
type Lister interface {
	// Copies returns a view's copies, or every view's for "", by id and as they stood at one moment.
	Copies(ctx context.Context, view string) ([]Copy, error)
}

// Store keeps the record of copies.
type Store interface {
	Lister
	// Revise passes a view's copies to decide, perhaps more than once, and stores those that it
	// returns. They have not changed in between, and either all are stored or none is.
	Revise(ctx context.Context, view string, decide func([]Copy) ([]Copy, error)) error
	// Drop removes a retired copy and its tables. It is repeated for as long as the copy is listed, so
	// it may leave one that is still in use.
	Drop(ctx context.Context, retired Copy) error
}

// FindServing returns the copy that readers use, or ErrNotBuilt.
func FindServing(ctx context.Context, lister Lister, view string) (Copy, error) {
	all, err := lister.Copies(ctx, view)
	if err != nil {
		return Copy{}, err
	}
	return servingAmong(view, all)
}

func servingAmong(view string, all []Copy) (Copy, error) {
	for _, c := range all {
		if c.View == view && c.State == Serving {
			return c, nil
		}
	}
	return Copy{}, fmt.Errorf("view %q: %w", view, ErrNotBuilt)
}

// Registry takes copies through their stages.
type Registry struct{ Store }

// Get returns a copy as it now stands. It fails with ErrMoved if the copy is retired or gone.
func (r Registry) Get(ctx context.Context, id string) (Copy, error) {
	all, err := r.Copies(ctx, viewOf(id))
	if err != nil {
		return Copy{}, err
	}
	return liveAmong(id, all)
}

func viewOf(id string) string {
	view, _, _ := strings.Cut(id, ".")
	return view
}

func liveAmong(id string, all []Copy) (Copy, error) {
	i := slices.IndexFunc(all, func(c Copy) bool { return c.ID == id && c.State != Retired })
	if i < 0 {
		return Copy{}, ErrMoved
	}
	return all[i], nil
}

// Register gives a view that has no copy its first, which serves from the start.
func (r Registry) Register(ctx context.Context, view string) error {
	return r.Revise(ctx, view, func(all []Copy) ([]Copy, error) {
		if len(all) > 0 {
			return nil, nil
		}
		return []Copy{newCopy(view, 1, Serving)}, nil
	})
}

// Rebuild asks for a new copy of a view and returns it, or the one that is already being built.
func (r Registry) Rebuild(ctx context.Context, view string) (building Copy, err error) {
	err = r.Revise(ctx, view, func(all []Copy) ([]Copy, error) {
		serving, err := servingAmong(view, all)
		if err != nil {
			return nil, err
		}
		for _, building = range all {
			if building.State == Building {
				return nil, nil
			}
		}
		building = newCopy(view, serving.Generation+1, Building)
		return []Copy{building}, nil
	})
	return building, err
}

// Promote makes a building copy the serving one if it has applied all that the serving one has,
// so that readers never go back in time. It reports whether the copy now serves.
func (r Registry) Promote(ctx context.Context, id string) (serves bool, err error) {
	decide := func(all []Copy) ([]Copy, error) {
		building, err := liveAmong(id, all)
		if serves = building.State == Serving; err != nil || serves {
			return nil, err
		}
		old, err := servingAmong(building.View, all)
		if err != nil || !building.Covers(old.Progress) {
			return nil, err
		}
		old.State, old.RetiredAt, building.State, serves = Retired, time.Now(), Serving, true
		return []Copy{old, building}, nil
	}
	// Looking first keeps a rebuild that is still behind from waiting on the serving copy's commits.
	all, err := r.Copies(ctx, viewOf(id))
	if err != nil {
		return false, err
	}
	changed, err := decide(all)
	if changed != nil {
		err = r.Revise(ctx, viewOf(id), decide)
	}
	return serves && err == nil, err
}
