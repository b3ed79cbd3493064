package rules

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/events"
)

// errNotLoaded ends a draft whose missing field says what the world lacks.
var errNotLoaded = errors.New("shared state is not loaded")

// draft is the world as one command has changed it so far. It only reads the world itself,
// so a rule may fail halfway and leave nothing behind.
type draft struct {
	Setting
	world   *state.World
	request *intake.Request
	player  *state.Player
	// self is the player's account.
	self string

	bag      bag
	switches Switches
	// effects gains its slots and images when the command is done.
	effects state.Effects
	// images and written hold the same documents: by key, and in the order first changed.
	images  map[state.Key]state.Document
	written []state.Document
	// read holds the stored documents that the rules have looked up.
	read []state.Document

	postings []events.Posting
	created  events.Created
	outcome  events.Outcome
	notices  []events.Notice
	after    []state.Origin
	missing  state.Needs

	// walletGrowth is how many more currencies the wallet holds than it did.
	walletGrowth int

	attempt
	luck
	journal
	gearCount gearCount
	work      int64
}

// attempt is how far a command holds back, after its event was too large.
type attempt struct {
	// allowance is how many postings and changed slots a claim stops at.
	allowance int
	// mailRolled sends all that was rolled by mail, for which room in the event was kept.
	mailRolled bool
	// tallied counts like draws together, in place of listing each with its goods.
	tallied bool
}

func newDraft(w *state.World, r *intake.Request, s Setting, a attempt) *draft {
	s.Now = s.Now.UTC().Truncate(time.Millisecond)
	player := w.Player(r.PlayerID)
	d := &draft{Setting: s, world: w, request: r, player: player, self: playerAccount(r.PlayerID), attempt: a}
	d.bag = bag{base: player.Bag(), size: bagSize(player, s.Catalog), used: player.Bag().Used()}
	d.switches = NewSwitches(&d.Controls, s.Catalog)
	if s.NewControls {
		d.follow(s.Controls.WrittenBy)
	}
	return d
}

// require fails unless every one of the documents is loaded or known not to exist.
func (d *draft) require(kind state.Kind, ids ...string) error {
	for _, id := range ids {
		key := state.Key{Kind: kind, ID: id}
		if _, known := d.world.Document(key); !known && d.images[key] == nil {
			d.missing.Documents = append(d.missing.Documents, key)
		}
	}
	if !d.missing.Empty() {
		return errNotLoaded
	}
	return nil
}

// lookup returns nil for a document that does not exist. It is the only way that rules read one,
// so that the event always follows those whose work it saw.
func (d *draft) lookup(kind state.Kind, id string) (state.Document, error) {
	d.spend(1, entryWork)
	key := state.Key{Kind: kind, ID: id}
	if image := d.images[key]; image != nil {
		return image, nil
	}
	document, known := d.world.Document(key)
	if !known {
		return nil, d.require(kind, id)
	}
	if document != nil {
		d.follow(document.Meta().WrittenBy)
		d.read = append(d.read, document)
	}
	return document, nil
}

func (d *draft) follow(origin state.Origin) {
	if origin.Partition == d.Origin.Partition {
		return
	}
	if i := slices.IndexFunc(d.after, func(o state.Origin) bool { return o.Partition == origin.Partition }); i >= 0 {
		d.after[i].Position = max(d.after[i].Position, origin.Position)
	} else {
		d.after = append(d.after, origin)
	}
}

// find rejects the command if the document does not exist.
func find[D state.Document](d *draft, kind state.Kind, id string) (D, error) {
	document, err := d.lookup(kind, id)
	found, ok := document.(D)
	if err == nil && !ok {
		err = reject(events.NotFound, events.Details{ID: id}, "there is no %s %q", kind, id)
	}
	return found, err
}

// edit returns the document's next image. It is a shallow copy: replace its maps and slices,
// and never change them.
func edit[T any, D interface {
	*T
	state.Document
}](d *draft, document D) D {
	if image, ok := d.images[document.Key()].(D); ok {
		return image
	}
	image := D(new(*document))
	d.create(image)
	return image
}

// create adds an image to the draft, at its next version.
func (d *draft) create(image state.Document) {
	d.spend(1, documentWork)
	image.Meta().Version++
	set(&d.images, image.Key(), image)
	d.written = append(d.written, image)
}

// newID adds an id to one of the lists of what the command has created.
func (d *draft) newID(kind state.Kind, created *[]string) string {
	id := derivedID(string(kind), strconv.Itoa(len(*created)), d.request.PlayerID, d.request.CanonicalID)
	*created = append(*created, id)
	return id
}

// derivedID is a UUID of version 8, made from a hash.
func derivedID(parts ...string) string {
	var buffer [256]byte
	sum := sha256.Sum256(frame(buffer[:0], parts...))
	id := uuid.UUID(sum[:16])
	id[6], id[8] = id[6]&0x0f|0x80, id[8]&0x3f|0x80
	return id.String()
}

// frame puts each part's length before it, so that ("a:b", "c") differs from ("a", "b:c").
func frame(buffer []byte, parts ...string) []byte {
	for _, part := range parts {
		buffer = append(binary.AppendUvarint(buffer, uint64(len(part))), part...)
	}
	return buffer
}

func (d *draft) counter(name string) int64 {
	if value, ok := d.effects.Counters[name]; ok {
		return value
	}
	return d.player.Counter(name)
}

func (d *draft) setCounter(name string, value int64) {
	if value != d.counter(name) {
		set(&d.effects.Counters, name, value)
	}
}

func (d *draft) notify(playerID, kind, about string) {
	d.notices = append(d.notices, events.Notice{PlayerID: playerID, Kind: kind, About: about})
}

// set makes its map on first use: an empty one would not survive an event's encoding.
func set[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// entriesAfter counts a profile's map as it will be once changes, where zero removes, are applied.
func entriesAfter[V comparable](held, changes map[string]V) int {
	var zero V
	count := len(held)
	for key, value := range changes {
		if held[key] != zero {
			count--
		}
		if value != zero {
			count++
		}
	}
	return count
}
