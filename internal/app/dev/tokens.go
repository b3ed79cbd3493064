package dev

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strings"
)

// keepToken returns the token in a file, making one the first time, so that a bookmark of the
// console outlives a restart.
func keepToken(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if token := strings.TrimSpace(string(text)); token != "" {
		return token, nil
	}
	token := rand.Text()
	return token, os.WriteFile(path, []byte(token+"\n"), 0o600)
}
