package rules

import (
	"slices"
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.AdminUpload]{
		about: "Stores a piece of a catalog's text under its SHA-256.",
		event: "satchel.catalog.uploaded",
		since: format.Two, staff: true, global: true,
		parse: func(o intake.Object) commands.AdminUpload { return commands.AdminUpload{Text: o.Part("text")} },
		loads: func(f *forecast, c commands.AdminUpload) { f.want(state.KindCatalogPart, c.PartID()) },
		rule:  (*draft).upload,
	})
	define(command[commands.AdminPrepare]{
		about: "Has processors parse uploaded pieces in the background, before they are put in force.",
		event: "satchel.catalog.prepared",
		since: format.Two, staff: true, global: true,
		parse: func(o intake.Object) commands.AdminPrepare { return commands.AdminPrepare{Parts: o.Parts("parts")} },
		loads: func(f *forecast, c commands.AdminPrepare) {
			f.controls()
			f.parts(c.Parts)
		},
		rule: (*draft).prepare,
	})
	define(command[commands.AdminPublish]{
		about: "Makes uploaded pieces the catalog's next version, now or at a time.",
		event: "satchel.catalog.published",
		since: format.Two, staff: true, global: true,
		parse: func(o intake.Object) commands.AdminPublish {
			return commands.AdminPublish{Parts: o.Parts("parts"), At: o.OptionalTime("at"), Replaces: o.OptionalID("replaces")}
		},
		loads: func(f *forecast, c commands.AdminPublish) {
			f.catalogs(0)
			f.parts(c.Parts)
		},
		rule: (*draft).publish,
	})
	define(command[commands.AdminRollback]{
		about: "Puts an earlier version of the catalog in force again, by default the one before.",
		event: "satchel.catalog.rolled_back",
		since: format.Two, staff: true, global: true,
		parse: func(o intake.Object) commands.AdminRollback {
			return commands.AdminRollback{Version: o.AmountOr("version", 0), Replaces: o.OptionalID("replaces")}
		},
		loads: func(f *forecast, c commands.AdminRollback) { f.catalogs(c.Version) },
		rule:  (*draft).rollback,
	})
	define(command[commands.AdminUnschedule]{
		about: "Cancels a version of the catalog that waits for its time.",
		event: "satchel.catalog.unscheduled",
		since: format.Two, staff: true, global: true,
		parse: func(o intake.Object) commands.AdminUnschedule {
			return commands.AdminUnschedule{Version: o.Amount("version")}
		},
		loads: func(f *forecast, _ commands.AdminUnschedule) { f.catalogs(0) },
		rule:  (*draft).unschedule,
	})
}

const (
	maxScheduled = 100
	// parseWork is for each byte of a catalog.
	parseWork = 4
)

// catalogs wants the controls, a version if one is named, and those that the controls lead to.
func (f *forecast) catalogs(named int64) {
	controls, ok := f.want(state.KindControls, state.ControlsKey.ID).(*state.Controls)
	if named != 0 {
		f.want(state.KindCatalog, state.CatalogID(named))
	}
	if !ok {
		return
	}
	for _, scheduled := range controls.Schedule {
		f.want(state.KindCatalog, state.CatalogID(scheduled.Catalog))
	}
	if inForce, ok := f.want(state.KindCatalog, state.CatalogID(controls.Catalog)).(*state.CatalogVersion); ok {
		f.want(state.KindCatalog, state.CatalogID(inForce.Before))
	}
}

func (f *forecast) parts(ids []string) {
	for _, id := range ids {
		f.want(state.KindCatalogPart, id)
	}
}

func (d *draft) upload(c commands.AdminUpload) error {
	id := c.PartID()
	stored, err := d.lookup(state.KindCatalogPart, id)
	if err == nil && stored == nil {
		d.create(&state.CatalogPart{ID: id, Text: c.Text})
	}
	return err
}

func (d *draft) prepare(c commands.AdminPrepare) error {
	controls, err := d.editControls()
	if err != nil {
		return err
	}
	controls.Coming = c.Parts
	_, err = d.catalogText(c.Parts)
	return err
}

// publish checks the text itself, since every processor is about to depend on it.
func (d *draft) publish(c commands.AdminPublish) error {
	controls, err := d.currentControls()
	if err != nil {
		return err
	}
	hash, err := d.checkCatalog(c.Parts)
	if err != nil {
		return err
	}
	controls.Coming = nil
	// MongoDB keeps no finer time.
	at := c.At.Truncate(time.Millisecond)
	later := at.After(d.Now)
	if !later && hash == controls.CatalogHash {
		return nil
	}
	if err := checkReplaces(controls, c.Replaces); err != nil {
		return err
	}
	controls.Published++
	version := &state.CatalogVersion{
		Number: controls.Published, Hash: hash, Parts: c.Parts, PublishedAt: d.Now, Actor: d.request.Actor, Reason: d.request.Reason,
	}
	d.create(version)
	d.steps[d.current].CatalogVersion = version.Number
	if later {
		return d.schedule(controls, version, at)
	}
	d.putInForce(controls, version)
	return nil
}

func (d *draft) catalogText(parts []string) (text []byte, _ error) {
	if err := d.require(state.KindCatalogPart, parts...); err != nil {
		return nil, err
	}
	for _, id := range parts {
		part, err := find[*state.CatalogPart](d, state.KindCatalogPart, id)
		if err != nil {
			return nil, err
		}
		text = append(text, part.Text...)
	}
	// The longest catalog must pass, but a batch cannot hold many.
	d.spend(1, min(int64(len(text))*parseWork, maxWork/2))
	return text, d.checkWork()
}

func (d *draft) checkCatalog(parts []string) (hash string, _ error) {
	text, err := d.catalogText(parts)
	if err != nil {
		return "", err
	}
	var parsed *catalog.Catalog
	if d.ParseCatalog != nil {
		parsed, err = d.ParseCatalog(parts, text)
	} else {
		parsed, err = catalog.ParseStored(text)
	}
	if err != nil {
		return "", reject(events.InvalidCommand, events.Details{Field: "payload.parts"}, "the catalog is not valid: %v", err)
	}
	return parsed.Hash, nil
}

func checkReplaces(controls *state.Controls, hash string) error {
	if hash == "" || controls.Catalog == 0 || hash == controls.CatalogHash {
		return nil
	}
	return reject(events.VersionConflict, events.Details{ID: controls.CatalogHash, Actual: new(controls.Catalog)},
		"the catalog in force is now version %d (%s), not %s", controls.Catalog, controls.CatalogHash, hash)
}

func (d *draft) schedule(controls *state.Controls, version *state.CatalogVersion, at time.Time) error {
	i, taken := slices.BinarySearchFunc(controls.Schedule, at, func(s state.Scheduled, at time.Time) int { return s.At.Compare(at) })
	if taken {
		if _, err := d.takeOffSchedule(controls, i); err != nil {
			return err
		}
	}
	if len(controls.Schedule) >= maxScheduled {
		return overLimit("", "scheduled catalogs", maxScheduled+1, maxScheduled)
	}
	version.ExpiresAt = &at
	controls.Schedule = slices.Insert(slices.Clone(controls.Schedule), i, state.Scheduled{Catalog: version.Number, At: at})
	return nil
}

func (d *draft) takeOffSchedule(controls *state.Controls, i int) (*state.CatalogVersion, error) {
	version, err := d.catalogVersion(controls.Schedule[i].Catalog)
	if err != nil {
		return nil, err
	}
	version = edit(d, version)
	version.ExpiresAt, controls.Schedule = nil, without(controls.Schedule, i)
	return version, nil
}

func (d *draft) catalogVersion(number int64) (*state.CatalogVersion, error) {
	return find[*state.CatalogVersion](d, state.KindCatalog, state.CatalogID(number))
}

func (d *draft) putInForce(controls *state.Controls, version *state.CatalogVersion) {
	if !version.Used {
		version = edit(d, version)
		version.Used, version.Before = true, controls.Catalog
	}
	controls.Catalog, controls.CatalogHash = version.Number, version.Hash
}

// currentControls first puts in force what is due, so that a late sweeper cannot undo a later command.
func (d *draft) currentControls() (*state.Controls, error) {
	controls, err := d.editControls()
	if err != nil {
		return nil, err
	}
	for len(controls.Schedule) > 0 && !d.Now.Before(controls.Schedule[0].At) {
		version, err := d.takeOffSchedule(controls, 0)
		if err != nil {
			return nil, err
		}
		d.putInForce(controls, version)
	}
	return controls, nil
}

// startScheduled is the sweeper's command for a version whose time has come.
func (d *draft) startScheduled(version *state.CatalogVersion) error {
	switch id := version.Key().ID; {
	case version.ExpiresAt == nil:
		return refuse(events.Closed, id, "version %s of the catalog is not scheduled")
	case d.Now.Before(*version.ExpiresAt):
		return refuse(events.NotAllowed, id, "the time of version %s of the catalog has not come")
	case !d.forNamespace():
		return refuse(events.NotAllowed, id, "version %s of the catalog starts under another id")
	}
	controls, err := d.currentControls()
	if err == nil {
		d.steps[d.current].CatalogVersion = controls.Catalog
	}
	return err
}

func (d *draft) rollback(c commands.AdminRollback) error {
	controls, err := d.currentControls()
	if err != nil {
		return err
	}
	if c.Version != 0 && c.Version == controls.Catalog {
		return nil
	}
	if err := checkReplaces(controls, c.Replaces); err != nil {
		return err
	}
	if c.Version == 0 && controls.Catalog != 0 {
		inForce, err := d.catalogVersion(controls.Catalog)
		if err != nil {
			return err
		}
		c.Version = inForce.Before
	}
	if c.Version == 0 {
		return reject(events.NotFound, events.Details{}, "no version of the catalog came before the one in force")
	}
	version, err := d.catalogVersion(c.Version)
	if err != nil {
		return err
	}
	if !version.Used {
		return refuse(events.NotAllowed, version.Key().ID, "version %s of the catalog has never been in force")
	}
	controls.Coming, d.steps[d.current].CatalogVersion = nil, version.Number
	d.putInForce(controls, version)
	return nil
}

// unschedule holds until the version is in force, even past its time.
func (d *draft) unschedule(c commands.AdminUnschedule) error {
	controls, err := d.editControls()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(controls.Schedule, func(s state.Scheduled) bool { return s.Catalog == c.Version })
	if i < 0 {
		return refuse(events.NotFound, state.CatalogID(c.Version), "version %s of the catalog is not scheduled")
	}
	_, err = d.takeOffSchedule(controls, i)
	return err
}
