package format

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json"
)

// OfEvent returns the format of an encoded event, or 0 if the record is none. A newer event may not
// fit this release's types, so a reader that fails to decode one asks this before passing over it.
func OfEvent(record []byte) Format {
	var event struct {
		Data struct {
			SchemaVersion Format `json:"schemaVersion"`
		} `json:"data"`
	}
	// A newer event may also be longer than this release reads, and so come without its end.
	if err := json.Unmarshal(record, &event); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return 0
	}
	return event.Data.SchemaVersion
}
