package gateway

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// access is what a token allows. Neither kind implies the other.
type access string

const (
	readAccess  access = "read"
	writeAccess access = "write"
)

// keyring holds digests, so that a comparison takes the same time whatever a token's length.
type keyring map[access][][sha256.Size]byte

// tokenSyntax is what RFC 6750 lets a bearer token hold.
var tokenSyntax = regexp.MustCompile(`^[A-Za-z0-9._~+/-]+=*$`)

func loadTokens(flags Flags) (keyring, error) {
	keys := keyring{}
	err := errors.Join(
		keys.add(readAccess, flags.ReadTokens, flags.ReadTokenFile),
		keys.add(writeAccess, flags.WriteTokens, flags.WriteTokenFile),
	)
	if err == nil && len(keys) == 0 {
		err = errors.New("the gateway needs a token: set --read-token, --write-token, --read-token-file or --write-token-file")
	}
	return keys, err
}

// add names a bad token by its place, never by its text, which would reach the log.
func (k keyring) add(kind access, tokens []string, file string) error {
	const allowed = "a token holds only letters, digits and -._~+/, then any = signs"
	keep := func(token string) bool {
		k[kind] = append(k[kind], sha256.Sum256([]byte(token)))
		return tokenSyntax.MatchString(token)
	}
	for i, token := range tokens {
		if !keep(strings.TrimSpace(token)) {
			return fmt.Errorf("--%s-token, number %d: %s", kind, i+1, allowed)
		}
	}
	if file == "" {
		return nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("--%s-token-file: %w", kind, err)
	}
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") && !keep(line) {
			return fmt.Errorf("%s:%d: %s", file, i+1, allowed)
		}
	}
	if len(k[kind]) == len(tokens) {
		return fmt.Errorf("%s holds no token", file)
	}
	return nil
}

func (k keyring) allows(kind access, token string) bool {
	digest, matches := sha256.Sum256([]byte(token)), 0
	for _, known := range k[kind] {
		matches |= subtle.ConstantTimeCompare(digest[:], known[:])
	}
	return matches == 1
}

// check returns the problem with a request's token, or nil.
func (k keyring) check(kind access, header http.Header) huma.StatusError {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	switch {
	case !strings.EqualFold(scheme, "Bearer") || token == "":
		return huma.Error401Unauthorized("Send a token in the header Authorization: Bearer TOKEN.")
	case k.allows(kind, token):
		return nil
	case k.allows(readAccess, token) || k.allows(writeAccess, token):
		return huma.Error403Forbidden(fmt.Sprintf("This needs a %s token.", kind))
	}
	return huma.Error401Unauthorized("The gateway does not know this token.")
}
