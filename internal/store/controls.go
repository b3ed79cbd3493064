package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/state"
)

// ControlsMaxAge is the age at which a lane reads the controls again before it starts a transaction.
const ControlsMaxAge = 500 * time.Millisecond

// ReadControls returns the zero value until staff have set something.
func ReadControls(ctx context.Context, reader DocumentReader) (state.Controls, error) {
	controls, err := Find[*state.Controls](ctx, reader, state.ControlsKey.ID)
	if controls == nil {
		return state.Controls{}, err
	}
	return *controls, err
}

// ReadCatalogVersion fails if there is no such version.
func ReadCatalogVersion(ctx context.Context, reader DocumentReader, number int64) (*state.CatalogVersion, error) {
	version, err := Find[*state.CatalogVersion](ctx, reader, state.CatalogID(number))
	if err == nil && version == nil {
		err = fmt.Errorf("the catalog has no version %d", number)
	}
	return version, err
}

// ReadCatalogText joins a catalog's parts.
func ReadCatalogText(ctx context.Context, reader DocumentReader, parts []string) (text []byte, _ error) {
	for _, id := range parts {
		part, err := Find[*state.CatalogPart](ctx, reader, id)
		if err != nil {
			return nil, err
		}
		if part == nil {
			return nil, fmt.Errorf("the database lacks part %s of a catalog", id)
		}
		text = append(text, part.Text...)
	}
	return text, nil
}

// FileTokenPrefix starts the tokens of a processor that keeps to its catalog file.
const FileTokenPrefix = "file-"

// KeepsToFile reports whether the partition's last owner ignores published catalogs.
func (p Partition) KeepsToFile() bool { return strings.HasPrefix(p.Token, FileTokenPrefix) }
