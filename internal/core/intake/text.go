package intake

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
)

// maxIDBytes bounds every id and label.
const maxIDBytes = 128

var errNotUTF8 = errors.New("is not valid UTF-8")

// CheckID says why text cannot be an id or a label. The error reads on from the field's name.
func CheckID(text string) error {
	switch {
	case text == "":
		return errors.New("is empty")
	case len(text) > maxIDBytes:
		return fmt.Errorf("is %d bytes long, and the most is %d", len(text), maxIDBytes)
	case !utf8.ValidString(text):
		return errNotUTF8
	case strings.ContainsFunc(text, unicode.IsControl):
		return errors.New("contains a control character")
	}
	return nil
}

// CanonicalID returns a request id as the ledger knows it: a hyphenated UUID in lower case, and
// anything else as it is.
func CanonicalID(requestID string) string {
	const hyphenatedLength = 36
	if len(requestID) == hyphenatedLength && uuid.Validate(requestID) == nil {
		return strings.ToLower(requestID)
	}
	return requestID
}

func isTopicName(name string) bool {
	const kafkaMaxLength = 249
	illegal := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	return name != "" && name != "." && name != ".." && len(name) <= kafkaMaxLength && !strings.ContainsFunc(name, illegal)
}

// Echo makes a sender's text short and printable, since it ends up in events and terminals.
func Echo(text string) string {
	const ellipsis = "…"
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			r = utf8.RuneError
		}
		if out.Len()+utf8.RuneLen(r) > maxIDBytes-len(ellipsis) {
			return out.String() + ellipsis
		}
		out.WriteRune(r)
	}
	return out.String()
}
