package intake

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/pkg/commands"
)

// MaxRecordBytes is the size of the largest record that gets an answer.
const MaxRecordBytes = 256 << 10

// Grammar finds the syntax of a type of command.
type Grammar func(commandType string) (syntax Syntax, known bool)

// Syntax is how to read one type of command.
type Syntax struct {
	Since format.Format
	Read  func(Object) commands.Payload
}

// Envelope reads a record for its sender, who needs only the ids and replyTo. It fails as Parse does.
func Envelope(record []byte) (commands.Command, error) {
	request, err := Parse(record, func(string) (Syntax, bool) { return Syntax{}, false })
	if err != nil {
		return commands.Command{}, err
	}
	return request.Command, nil
}

// Parse reads a record of the command topic. An error means that the record cannot be answered,
// and is its dead letter's cause. Any other fault is in the request's Invalid.
// The request shares no memory with the record.
func Parse(record []byte, grammar Grammar) (*Request, error) {
	if len(record) > MaxRecordBytes {
		return nil, fmt.Errorf("the record is too large: %d bytes, and the most is 256 KiB", len(record))
	}
	// A file that is piped to a producer line by line may start with a byte order mark.
	record = bytes.TrimPrefix(record, []byte("\ufeff"))
	if len(bytes.TrimSpace(record)) == 0 {
		return nil, errors.New("the record is empty")
	}
	t := trees.Get().(*tree)
	defer trees.Put(t)
	if err := t.scan(record); err != nil {
		return nil, err
	}
	return Object{reader: &reader{tree: t, grammar: grammar, needs: Need{Format: format.One}}, at: root, present: true}.request()
}

func (o Object) request() (*Request, error) {
	var (
		request Request
		err     error
	)
	if request.PlayerID, err = o.address("playerId"); err != nil {
		return nil, err
	}
	if request.RequestID, err = o.address("requestId"); err != nil {
		return nil, err
	}
	request.CanonicalID = CanonicalID(request.RequestID)

	sender := byGameServer
	if strings.HasPrefix(request.RequestID, SweeperPrefix) {
		sender = bySweeper
	}
	request.Type, request.Payload = o.typedPayload(sender)
	request.ExpectedVersion = o.optionalWhole("expectedVersion")
	request.OnceKey = o.OptionalID("onceKey")
	request.MustExist = o.Since(format.Two).OptionalFlag("mustExist")
	understood := o.fault == nil
	request.Reason, request.Actor, request.ReplyTo = o.OptionalID("reason"), o.OptionalID("actor"), o.replyTo()
	request.Metadata = o.metadata()
	o.finish()
	o.requireLabels(&request)

	// Labels are no part of what a command is, so a faulty one leaves the fingerprint alone.
	if understood && !o.unknownField {
		if request.Fingerprint, err = fingerprint(&request); err != nil {
			return nil, err
		}
	} else {
		request.Fingerprint = o.invalidFingerprint(labels)
	}
	request.Needs, request.FirstFormatFingerprint = o.needs, request.Fingerprint
	if o.needs.Format > format.One {
		request.FirstFormatFingerprint = o.invalidFingerprint(firstFormatLabels)
	}
	if o.fault != nil {
		request.Invalid, request.Payload = o.fault, nil
	}
	return &request, nil
}

func (o Object) requireLabels(r *Request) {
	switch {
	case o.admin == "":
	case r.Actor == "":
		o.failPath("actor", "is required by "+o.admin+", to say who sent it")
	case r.Reason == "":
		o.failPath("reason", "is required by "+o.admin+", to say why")
	}
}

// address reads one of the two ids without which no answer can be sent.
func (o Object) address(name string) (string, error) {
	first := o.optional(name)
	if first == absent {
		return "", fmt.Errorf("the record has no %s", name)
	}
	id, err := o.nodes[first].id()
	if err != nil {
		return "", fmt.Errorf("%s %w", name, err)
	}
	for at := range o.children(root) {
		if at != first && o.nodes[at].field == name {
			if other, err := o.nodes[at].id(); err != nil || other != id {
				return "", fmt.Errorf("%s is given twice, with different values", name)
			}
		}
	}
	return id, nil
}

// origin is where a type and payload stand, which decides the types allowed.
type origin uint8

const (
	byGameServer origin = iota
	bySweeper
	inBatch
)

// typedPayload reads an object's type and payload. A payload that is left out is empty.
func (o Object) typedPayload(from origin) (string, commands.Payload) {
	at, body := o.required("type"), o.member("payload")
	if at == absent {
		return "", nil
	}
	if o.nodes[at].kind != '"' {
		o.failValue(at, "a string")
		return "", nil
	}
	name := string(o.nodes[at].text)
	syntax, known := o.grammar(name)
	if syntax.Since > o.needs.Format {
		o.needs = Need{syntax.Since, name}
	}
	switch system := strings.HasPrefix(name, "system."); {
	case system && from != bySweeper:
		o.fail(at, `"`+Echo(name)+`" is reserved for the sweeper`)
	case !known:
		o.fail(at, `"`+Echo(name)+`" is not a known command type`)
	case !system && from == bySweeper:
		o.failPath("requestId", `starts with "`+SweeperPrefix+`", which is reserved for the sweeper`)
	case from == inBatch && name == commands.Batch{}.CommandType():
		o.fail(at, "cannot be batch: batches do not nest")
	case o.fault == nil:
		if strings.HasPrefix(name, AdminPrefix) {
			o.admin = name
		}
		defer body.finish()
		return name, syntax.Read(body)
	}
	return Echo(name), nil
}

func (o Object) replyTo() string {
	at := o.optional("replyTo")
	if at == absent {
		return ""
	}
	topic := string(o.nodes[at].text)
	if o.nodes[at].kind != '"' || !isTopicName(topic) {
		o.failValue(at, `a topic name of at most 249 ASCII letters, digits, ".", "_" and "-"`)
		return ""
	}
	return topic
}
