package liveops

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
)

// Publication is a catalog to publish.
type Publication struct {
	// Text is UTF-8, as catalog.Read returns it.
	Text []byte
	// At is zero for now.
	At time.Time
	// Replaces is the preview's From. Without At, nothing is published if another catalog is in force by then.
	Replaces string
}

// Publish returns once every processor that follows would use the catalog, or it is scheduled.
// The first publication keeps the catalog that was in use as version 1, for a rollback to go to.
func Publish(ctx context.Context, db CatalogStore, sender Sender, action Action, p Publication) error {
	if err := RequireFormat(ctx, db, "publishing a catalog"); err != nil {
		return err
	}
	parts, err := action.upload(ctx, sender, p.Text)
	if err != nil {
		return err
	}
	if err := action.keepUnpublished(ctx, db, sender); err != nil {
		return err
	}
	if err := action.prepare(ctx, db, sender, parts); err != nil {
		return err
	}
	publish := commands.AdminPublish{Parts: parts, At: p.At}
	if p.At.IsZero() {
		publish.Replaces = p.Replaces
	}
	return action.control(ctx, sender, publish)
}

func (a Action) keepUnpublished(ctx context.Context, db CatalogStore, sender Sender) error {
	if controls, err := store.ReadControls(ctx, db); err != nil || controls.Catalog != 0 {
		return err
	}
	used, text, err := unpublished(ctx, db)
	if err != nil {
		return err
	}
	a = a.Part("before " + used.Hash)
	a.Reason = "in use before the first publication"
	parts, err := a.upload(ctx, sender, text)
	if err == nil {
		err = a.prepare(ctx, db, sender, parts)
	}
	if err == nil {
		_, err = a.Send(ctx, sender, commands.NamespacePlayerID, commands.AdminPublish{Parts: parts, Replaces: used.Hash})
	}
	return err
}

func (a Action) upload(ctx context.Context, sender Sender, text []byte) (ids []string, _ error) {
	for len(text) > 0 {
		end := min(len(text), intake.MaxPartBytes)
		for end < len(text) && end > intake.MaxPartBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		part := commands.AdminUpload{Text: string(text[:end])}
		ids, text = append(ids, part.PartID()), text[end:]
		if _, err := a.Part(part.PartID()).Send(ctx, sender, commands.NamespacePlayerID, part); err != nil {
			return nil, fmt.Errorf("nothing was published, since the text was not uploaded: %w", err)
		}
	}
	return ids, nil
}

// shortParts is the most in a catalog that lanes parse with no pause to speak of.
const shortParts = 2

// prepare gives processors twice as long to parse a long catalog as that takes here.
func (a Action) prepare(ctx context.Context, db CatalogStore, sender Sender, parts []string) error {
	if len(parts) <= shortParts {
		return nil
	}
	if err := a.Part("prepare").control(ctx, sender, commands.AdminPrepare{Parts: parts}); err != nil {
		return fmt.Errorf("the catalog was not changed: %w", err)
	}
	started := time.Now()
	text, err := store.ReadCatalogText(ctx, db, parts)
	if err != nil {
		return err
	}
	if _, err := catalog.ParseStored(text); err != nil {
		return err
	}
	return clock.System{}.Sleep(ctx, time.Since(started))
}

// VersionBefore is where a rollback goes by default. A second rollback goes further back.
func VersionBefore(ctx context.Context, db CatalogStore) (int64, error) {
	if err := RequireFormat(ctx, db, "a catalog's history"); err != nil {
		return 0, err
	}
	controls, err := store.ReadControls(ctx, db)
	if err != nil {
		return 0, err
	}
	if controls.Catalog == 0 {
		return 0, errors.New("no published catalog is in force")
	}
	inForce, err := store.ReadCatalogVersion(ctx, db, controls.Catalog)
	if err != nil {
		return 0, err
	}
	if inForce.Before == 0 {
		return 0, errors.New("no version of the catalog came before the one in force")
	}
	return inForce.Before, nil
}

// Rollback names its version, so that one sent twice for want of an answer goes back once.
// replaces is as in Publication.
func Rollback(ctx context.Context, db CatalogStore, sender Sender, action Action, version int64, replaces string) error {
	earlier, err := store.ReadCatalogVersion(ctx, db, version)
	if err != nil {
		return err
	}
	if err := action.prepare(ctx, db, sender, earlier.Parts); err != nil {
		return err
	}
	return action.control(ctx, sender, commands.AdminRollback{Version: version, Replaces: replaces})
}

// Unschedule cancels a version that waits for its time.
func Unschedule(ctx context.Context, sender Sender, action Action, version int64) error {
	_, err := action.Send(ctx, sender, commands.NamespacePlayerID, commands.AdminUnschedule{Version: version})
	return err
}
