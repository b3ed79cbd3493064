package clawback

import (
	"encoding/binary"
	"iter"
)

// name stands for an account, an asset or an instance. It is 0 for none, a source or a sink.
type name int32

// names keeps each text once, so that a million events fit in memory.
type names struct {
	texts []string
	known map[string]name
}

func newNames() *names { return &names{texts: []string{""}, known: map[string]name{"": 0}} }

func (n *names) of(text string) name {
	id, known := n.known[text]
	if !known {
		id = name(len(n.texts))
		n.known[text], n.texts = id, append(n.texts, text)
	}
	return id
}

func (n *names) account(text string) name {
	if kind := kindOf(text); kind == sourceKind || kind == sinkKind {
		return 0
	}
	return n.of(text)
}

func (n *names) player(id string) name { return n.of(playerKind + ":" + id) }

func (n *names) is(account name, kind string) bool { return kindOf(n.texts[account]) == kind }

// side is one of the two parties to a deal.
type side int8

const (
	neither side = iota
	first
	second
)

// move is a posting. In a deal it says who gave the goods up, and who gained them.
type move struct {
	amount                    int64
	asset, instance, from, to name
	giver, taker              side
	loss                      loss
}

// loss is a way for goods to be destroyed by which nobody has the use of them.
type loss int8

const (
	expired loss = iota + 1
	// forfeited goods went with a closed account.
	forfeited
)

var losses = map[string]loss{"sink:expiry": expired, "sink:close": forfeited}

type actKind int8

const (
	// passing moves goods for nothing in return.
	passing actKind = iota
	// dealing gives some goods for others, between two players or with the game.
	dealing
	// exploiting is a deal that was selected.
	exploiting
	// upkeep pays for upgrading or repairing the instance that the act is about.
	upkeep
	// confiscating is staff taking goods by hand.
	confiscating
	// reversing is a deal by which staff undid one that was not selected.
	reversing
	// repairing is a command of the run that the act is about or, about nothing, the reversal of a selected step.
	repairing
)

// act is a step, or a part of one, as far as taint is concerned.
type act struct {
	kind actKind
	// parties are players, by side. The first is the event's subject, except in a deal between players.
	parties [3]name
	about   name
	moves   []move
}

// script is the acts since an incident began, in causal order. They are packed as varints, in about
// a sixth of the memory.
type script struct {
	*names
	packed []byte
}

func (s *script) add(a act) {
	if len(a.moves) == 0 {
		return
	}
	s.pack(int64(a.kind), int64(a.parties[first]), int64(a.parties[second]), int64(a.about), int64(len(a.moves)))
	for _, m := range a.moves {
		s.pack(m.amount, int64(m.asset), int64(m.instance), int64(m.from), int64(m.to), int64(m.giver), int64(m.taker), int64(m.loss))
	}
}

func (s *script) pack(numbers ...int64) {
	for _, number := range numbers {
		s.packed = binary.AppendUvarint(s.packed, uint64(number))
	}
}

// acts yields each in turn. It is good until the next.
func (s *script) acts() iter.Seq[*act] {
	return func(yield func(*act) bool) {
		rest := s.packed
		next := func() int64 {
			number, size := binary.Uvarint(rest)
			rest = rest[size:]
			return int64(number)
		}
		for a := (act{}); len(rest) > 0; {
			a = act{actKind(next()), [3]name{first: name(next()), second: name(next())}, name(next()), a.moves[:0]}
			for range next() {
				a.moves = append(a.moves, move{next(), name(next()), name(next()), name(next()), name(next()), side(next()), side(next()), loss(next())})
			}
			if !yield(&a) {
				return
			}
		}
	}
}
