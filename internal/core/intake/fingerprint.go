package intake

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/pkg/commands"
)

// fingerprint hashes a command's canonical form: compact JSON with fields in the order that their
// types declare, currencies sorted, defaults filled in and unset optional fields left out.
//
// The ledger keeps fingerprints for ever, so the form must never change. A field added later must
// be omitzero, with zero meaning what commands meant before it. testdata/commands.txt pins the form.
func fingerprint(r *Request) (string, error) {
	canonical, err := r.Canonical()
	if err != nil {
		return "", fmt.Errorf("the command has no canonical form: %w", err)
	}
	return digest(canonical), nil
}

// Canonical is the form of a valid request that its fingerprint hashes.
func (r *Request) Canonical() ([]byte, error) {
	return json.Marshal(&struct {
		Type            string           `json:"type"`
		Payload         commands.Payload `json:"payload"`
		ExpectedVersion *int64           `json:"expectedVersion,omitzero"`
		OnceKey         string           `json:"onceKey,omitzero"`
		MustExist       bool             `json:"mustExist,omitzero"`
	}{r.Type, r.Payload, r.ExpectedVersion, r.OnceKey, r.MustExist}, json.Deterministic(true))
}

// invalidFingerprint hashes a command that could not be understood, without its ids and labels.
// Spacing, escapes, nulls, the order and case of names, and the spelling of whole numbers do not
// count. The form starts with a zero byte, which no canonical form does.
func (t *tree) invalidFingerprint(leftOut []string) string {
	return digest(t.appendNormal([]byte{0}, root, leftOut))
}

// These are the fields that a retry may change, as the first release knew them and as they are.
var (
	firstFormatLabels = []string{"requestId", "playerId", "reason", "actor", "replyTo"}
	labels            = append(slices.Clone(firstFormatLabels), "metadata")
)

func (t *tree) appendNormal(form []byte, at int, leftOut []string) []byte {
	n := &t.nodes[at]
	if n.kind != '{' && n.kind != '[' {
		if numeral, isNumber := n.numeral(); isNumber {
			if value, whole := ParseWhole(numeral); whole {
				return binary.AppendVarint(append(form, '0'), value)
			}
		}
		return appendSized(append(form, '"'), n.text)
	}
	var parts [][]byte
	for child := range t.children(at) {
		if member := &t.nodes[child]; !slices.ContainsFunc(leftOut, member.named) {
			parts = append(parts, t.appendNormal(appendSized(nil, bytes.ToLower(member.name)), child, nil))
		}
	}
	if n.kind == '{' {
		slices.SortFunc(parts, bytes.Compare)
	}
	return appendSized(append(form, byte(n.kind)), bytes.Join(parts, nil))
}

func appendSized(form, part []byte) []byte {
	return append(binary.AppendUvarint(form, uint64(len(part))), part...)
}

// digest is the first 128 bits of SHA-256, in base64url.
func digest(form []byte) string {
	sum := sha256.Sum256(form)
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}
