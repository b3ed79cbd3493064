package processor

import (
	"cmp"
	"slices"
	"time"
)

// What one transaction may use. Its first command is bounded by the rules alone.
const (
	// batchBudget is shared among a batch's partitions. See costOf.
	batchBudget = 250 * time.Millisecond
	// batchBytes is how many bytes of commands, events and repeated results use up the budget.
	batchBytes = 8 << 20
	// readAllowance bounds the ledger entries, players and shared documents that it loads.
	readAllowance = 16 << 20
	// workUnit is what one unit of rules.Decision.Work stands for.
	workUnit = 100 * time.Nanosecond
	// leastPatience lets an ordinary command through, however many partitions share the budget.
	leastPatience = 5 * time.Millisecond
	// replyTopicWork stands for the round trip that a sender's own result topic may take to look up.
	replyTopicWork = int(time.Millisecond / workUnit)
)

// A turn is heavy if it passes both of these: many cheap commands are not.
const (
	heavyTurn    = batchBudget / 4
	heavyCommand = time.Millisecond
)

// costOf prices a command by the scarcest thing that it used. Bytes stand for the memory, commit
// and publishing still to come, and the clock catches whatever the rules do not count.
func costOf(took time.Duration, work, bytes int) time.Duration {
	return max(took, time.Duration(work)*workUnit, time.Duration(bytes)*batchBudget/batchBytes)
}

// pace is what a lane has learnt of a partition's commands. It outlasts a takeover.
type pace struct {
	// limit is the most commands to offer a transaction, which loads for all that it is offered.
	limit int
	// doubted is how many more commands get transactions that no other partition shares.
	doubted  int
	heavy    bool
	servedAt time.Time
	trial
}

// plan returns this step's batches: one that the partitions share, and one of a doubted partition.
// Light partitions go first. After a heavy turn they have the lane to themselves for as long again,
// if they can use it.
func (l *Lane) plan() (shared, alone []*arrival) {
	waiting := slices.DeleteFunc(slices.Clone(l.partitions), func(p *partition) bool { return len(p.queue) == 0 })
	if l.Clock.Now().Before(l.heavyAfter) && slices.ContainsFunc(waiting, func(p *partition) bool { return !p.heavy }) {
		waiting = slices.DeleteFunc(waiting, func(p *partition) bool { return p.heavy })
	}
	slices.SortStableFunc(waiting, func(a, b *partition) int { return a.servedAt.Compare(b.servedAt) })
	var light, heavy []*partition
	for _, p := range waiting {
		switch {
		case p.doubted > 0 && alone == nil:
			alone = l.takeBatch([]*partition{p})
		case p.doubted > 0:
		case p.heavy:
			heavy = append(heavy, p)
		default:
			light = append(light, p)
		}
	}
	// What a small queue leaves of its share goes to the larger ones. Bytes are also the best guess
	// at which of them is about to turn out heavy.
	queued := make(map[*partition]int, len(light))
	for _, p := range light {
		for _, a := range p.queue[:min(len(p.queue), p.limit)] {
			queued[p] += 1 + len(a.Value)
		}
	}
	slices.SortStableFunc(light, func(a, b *partition) int { return cmp.Compare(queued[a], queued[b]) })
	return l.takeBatch(append(light, heavy...)), alone
}

// takeBatch shares a batch fairly. It keeps each partition's records together, so that events
// which depend on one another need at most one round of publishing a partition.
func (l *Lane) takeBatch(partitions []*partition) (batch []*arrival) {
	bytesLeft := batchBytes / 2
	for i, p := range partitions {
		sharers := len(partitions) - i
		count := min(len(p.queue), p.limit, (l.MaxBatch-len(batch)+sharers-1)/sharers)
		keep := bytesLeft - bytesLeft/sharers
		for _, a := range p.queue[:count] {
			batch, bytesLeft = append(batch, a), bytesLeft-len(a.Value)
			if bytesLeft <= keep {
				break
			}
		}
	}
	return batch
}

// turnsOf cuts a batch into the records of each partition.
func turnsOf(batch []*arrival) (turns [][]*arrival) {
	for start, i := 0, 1; i <= len(batch); i++ {
		if i == len(batch) || batch[i].partition != batch[start].partition {
			turns, start = append(turns, batch[start:i]), i
		}
	}
	return turns
}

// repace learns from a transaction that committed.
func (l *Lane) repace(t *transaction) {
	now := l.Clock.Now()
	for _, share := range t.shares {
		p := share.partition
		if share.taken == 0 {
			p.heavy = p.heavy || share.postponed
			continue
		}
		// Loads are made in bulk, so only a partition that was alone can be charged with them.
		loadsMuch := p.doubted > 0 && t.reads.Spent > readAllowance/3
		p.heavy = loadsMuch || share.postponed || share.cost > max(heavyTurn, time.Duration(share.taken)*heavyCommand)
		p.servedAt, p.doubted = now, max(0, p.doubted-share.taken)
		switch {
		case loadsMuch:
			p.limit, p.doubted = share.taken, max(1, p.doubted)
		case share.taken < share.offered:
			p.limit = min(l.MaxBatch, 2*share.taken)
		default:
			p.limit = min(l.MaxBatch, 2*p.limit)
		}
		if p.heavy {
			l.heavyAfter = now.Add(now.Sub(t.started))
		}
	}
}
