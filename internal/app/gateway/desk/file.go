package desk

import (
	"bytes"
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

const (
	// fileLife keeps one reason from opening a player's later data.
	fileLife = time.Hour
	// maxFileBytes bounds a file, which is built whole so that a failure cannot cut it short.
	maxFileBytes = 64 << 20
)

var errLargeFile = Refuse("The file is over 64 MiB: ask someone with a shell to write it with `satchel`.")

type boundedFile struct{ text bytes.Buffer }

func (f *boundedFile) Write(part []byte) (int, error) {
	if f.text.Len()+len(part) > maxFileBytes {
		return 0, errLargeFile
	}
	return f.text.Write(part)
}

// File returns what a job lets its asker download.
func (d *Desk) File(ctx context.Context, id string) ([]byte, error) {
	j, err := d.get(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := d.admit(ctx, j); err != nil {
		return nil, err
	}
	write := d.actions[j.Action].File
	switch {
	case write == nil || j.State != Done || time.Since(j.AskedAt) > fileLife:
		return nil, huma.Error404NotFound("This job has no file, or is over an hour old.")
	case personOf(ctx).Subject != j.AskedBy.Subject:
		return nil, huma.Error403Forbidden("Only the person who asked for this may download it.")
	}
	input, err := d.input(ctx, j)
	if err != nil {
		return nil, err
	}
	var file boundedFile
	err = write(ctx, &file, input)
	return file.text.Bytes(), err
}
