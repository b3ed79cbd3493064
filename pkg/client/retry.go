package client

import (
	"cmp"
	"slices"
	"time"
)

const (
	retryInterval = 250 * time.Millisecond
	firstBackoff  = time.Second
	// maxDoublings caps the backoff at 8 s.
	maxDoublings = 3
)

// progress is what a lane knows about how far the processor has come.
//
// A timer for each call would multiply a backlog just when the processor can least afford it. But a
// partition is answered in order, so a call is resent only once a later send has been answered.
// A silent lane resends just its oldest call, as a probe, whose answer exposes any other losses.
type progress struct {
	// answered is the latest send to have been answered.
	answered uint64
	// settled is answered as of the last sweep: results on different partitions arrive out of step.
	settled uint64
	// quietSince is the time of the last answer or probe, and probes counts those since the last answer.
	quietSince time.Time
	probes     int
}

func backoff(tries int) time.Duration { return firstBackoff << min(tries, maxDoublings) }

func (c *Client) retry() {
	ticker := time.NewTicker(retryInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.sweep(time.Now())
		case <-c.life.Done():
			return
		}
	}
}

// sweep queues the calls whose results were lost, and a probe for each silent lane.
func (c *Client) sweep(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var resend []*call
	oldest := make([]*call, len(c.lanes))
	for _, call := range c.calls {
		first := &oldest[call.lane.partition]
		if *first == nil || call.id < (*first).id {
			*first = call
		}
		if !call.sentAt.IsZero() && call.send < call.lane.settled && now.Sub(call.sentAt) >= backoff(call.sends-1) {
			resend = append(resend, call)
		}
	}
	slices.SortFunc(resend, func(a, b *call) int { return cmp.Compare(a.id, b.id) })
	for _, call := range resend {
		c.enqueue(call)
	}
	for i, lane := range c.lanes {
		call, wait := oldest[i], backoff(lane.probes)
		switch {
		case call == nil || lane.answered > lane.settled:
			lane.settled, lane.quietSince, lane.probes = lane.answered, now, 0
		case !call.sentAt.IsZero() && now.Sub(call.sentAt) >= wait && now.Sub(lane.quietSince) >= wait:
			c.enqueue(call)
			lane.quietSince = now
			lane.probes++
		}
	}
}
