package dev

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"
	"sync"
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
	return newToken(path)
}

func newToken(path string) (string, error) {
	token := rand.Text()
	return token, os.WriteFile(path, []byte(token+"\n"), 0o600)
}

// owner is the developer as the console knows them. Signing out replaces their token, so that the
// link in the browser's history opens nothing, and prints the next link.
type owner struct {
	path    string
	address net.Addr
	out     io.Writer

	mu    sync.Mutex
	token string
}

func newOwner(path string, address net.Addr, out io.Writer) (*owner, error) {
	token, err := keepToken(path)
	return &owner{path: path, address: address, out: out, token: token}, err
}

func (o *owner) Token() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.token
}

func (o *owner) Renew() (err error) {
	o.mu.Lock()
	o.token, err = newToken(o.path)
	o.mu.Unlock()
	_, _ = fmt.Fprintln(o.out, o.link())
	return err
}

func (o *owner) link() string {
	return fmt.Sprintf("Console: http://%s/console/#token=%s", o.address, o.Token())
}
