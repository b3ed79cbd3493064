package clawback

import (
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/events"
)

// movesOf keeps bids apart, and refunds the last one before the next arrives.
func (s *script) movesOf(postings []events.Posting, subject string, escrows images) []move {
	moves := make([]move, len(postings))
	for i, p := range postings {
		from, to := p.From, p.To
		if order, ok := escrows[to].(*state.Order); ok && order.From != subject {
			to = bidKind + ":" + order.ID
		}
		if order, ok := escrows[from].(*state.Order); ok && p.Asset == "currency:"+order.Currency {
			mail, _ := escrows[to].(*state.Mail)
			if order.Goods.Currencies[order.Currency] == 0 || to == "sink:fee" || mail != nil && (mail.Cause == "refund" || mail.Cause == "proceeds") {
				from = bidKind + ":" + order.ID
			}
		}
		moves[i] = move{
			amount: p.Amount, asset: s.of(p.Asset), instance: s.of(p.InstanceID), from: s.account(from), to: s.account(to),
			loss: losses[to],
		}
	}
	return moves
}

// splitSeizure parts what staff took from an auction's lot from what they then took from its bid.
func splitSeizure(postings []events.Posting, escrows images) []events.Posting {
	for i, p := range postings {
		order, ok := escrows[p.From].(*state.Order)
		if !ok || p.To != seizeSink || p.Asset != "currency:"+order.Currency {
			continue
		}
		if own := order.Goods.Currencies[order.Currency]; own > 0 && own < p.Amount {
			lot, bid := p, p
			lot.Amount, bid.Amount, bid.From = own, p.Amount-own, bidKind+":"+order.ID
			return slices.Concat(postings[:i], []events.Posting{lot, bid}, postings[i+1:])
		}
	}
	return postings
}

// addStep takes dealing for any step of a player that was not selected, and looks closer.
func (s *script) addStep(st step, subject string, escrows images, kind actKind, run name) {
	st.postings = splitSeizure(st.postings, escrows)
	moves := s.movesOf(st.postings, subject, escrows)
	main := act{kind: kind, parties: [3]name{first: s.player(subject)}}
	switch escrow := closedDeal(st, escrows); {
	case kind == repairing || kind == confiscating:
		main.about = run
		for i, p := range st.postings {
			if p.From != regenSource && p.To != debtSink {
				moves[i].giver = first
			}
		}
	case kind == exploiting || kind == reversing:
		markExchange(st, moves, func(sink string) bool { return sink != debtSink })
	case escrow != nil:
		s.markDeal(&main, st, moves, escrow, escrows)
	case st.InstanceID != "":
		main.kind, main.about = upkeep, s.of(st.InstanceID)
		markCosts(st, moves)
	case slices.ContainsFunc(st.postings, func(p events.Posting) bool { return slices.Contains(convertingSinks, p.To) }):
		markExchange(st, moves, func(sink string) bool { return slices.Contains(convertingSinks, sink) })
	}
	s.addAround(main, st, moves)
}

// convertingSinks take goods for which a source may give others.
var convertingSinks = []string{"sink:shop", "sink:craft", "sink:exchange", "sink:use", "sink:duplicate"}

// addAround adds an act with the moves that have a side. The others pass before or after it.
func (s *script) addAround(main act, st step, moves []move) {
	before, after := act{parties: main.parties}, act{parties: main.parties}
	outbid := slices.ContainsFunc(moves, func(m move) bool { return s.is(m.from, bidKind) && m.giver == neither })
	for i, m := range moves {
		switch {
		case m.giver != neither || m.taker != neither:
			main.moves = append(main.moves, m)
		case outbid && s.is(m.to, bidKind):
			after.moves = append(after.moves, m)
		case len(main.moves) == 0 || st.postings[i].From == regenSource:
			before.moves = append(before.moves, m)
		default:
			after.moves = append(after.moves, m)
		}
	}
	if main.kind == dealing && !slices.ContainsFunc(main.moves, func(m move) bool { return m.taker != neither }) {
		main.kind = passing
	}
	s.add(before)
	s.add(main)
	s.add(after)
}

// closedDeal returns the order that a step sold, or the trade that it completed unless that was a gift.
func closedDeal(st step, escrows images) state.Document {
	for _, p := range st.postings {
		switch escrow := escrows[p.From].(type) {
		case *state.Order:
			if escrow.Status == state.Sold {
				return escrow
			}
		case *state.Trade:
			if want := escrow.Want; escrow.Status == state.Accepted && len(want.Currencies)+len(want.Items)+len(want.Instances) > 0 {
				return escrow
			}
		}
	}
	return nil
}

// markDeal makes the seller or offerer the first party, and the other the second.
func (s *script) markDeal(a *act, st step, moves []move, document state.Document, escrows images) {
	escrow := state.EscrowOf(document)
	a.parties = [3]name{first: s.player(escrow.From), second: s.player(escrow.To)}
	_, isTrade := document.(*state.Trade)
	for i, p := range st.postings {
		m := &moves[i]
		switch from := kindOf(s.texts[m.from]); {
		case from == orderKind || from == tradeKind:
			m.giver = first
		case from == bidKind || from == playerKind && isTrade && p.To != debtSink:
			m.giver = second
		case p.From != "source:duplicate":
			continue
		}
		if mail, ok := escrows[p.To].(*state.Mail); ok && mail.To == escrow.From {
			m.taker = first
		} else if m.to != 0 {
			m.taker = second
		}
	}
}

func markExchange(st step, moves []move, pays func(sink string) bool) {
	for i, p := range st.postings {
		switch m := &moves[i]; {
		case m.from != 0 && m.to == 0 && pays(p.To):
			m.giver = first
		case m.from == 0 && m.to != 0 && p.From != regenSource:
			m.taker = first
		}
	}
}

func markCosts(st step, moves []move) {
	for i, p := range st.postings {
		if p.InstanceID == "" && p.To != debtSink && strings.HasPrefix(p.To, sinkKind) {
			moves[i].giver = first
		}
	}
}
