package client

import (
	"time"

	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
)

const (
	// maxBatchRecords keeps a long queue from turning into one Append that outlasts its timeout.
	maxBatchRecords = 2000
	// A broker's cost is mostly for each partition of each request. So once one Append has spanned
	// busyLanes, the next starts no sooner than busyPace after it.
	busyLanes = 4
	busyPace  = 15 * time.Millisecond
)

// lane is one partition of the command topic. It has one Append in flight at most, and a failed one
// goes back to the head of the queue, so nothing is overtaken. Client.mu guards it.
type lane struct {
	partition int
	queue     []*call
	// ailing is set while the lane has a sender of its own, so that its failures delay no other lane.
	ailing bool
	progress
}

// shipment is the calls of one lane that share an Append.
type shipment struct {
	lane  *lane
	calls []*call
	batch stream.Batch
}

// enqueue needs c.mu.
func (c *Client) enqueue(call *call) {
	call.sentAt = time.Time{}
	call.lane.queue = append(call.lane.queue, call)
	c.wakeSender()
}

func (c *Client) wakeSender() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// send batches whatever was submitted during the Append before, and lingers only when busy.
func (c *Client) send() {
	for {
		select {
		case <-c.wake:
		case <-c.life.Done():
			return
		}
		var shipments []shipment
		c.mu.Lock()
		for _, lane := range c.lanes {
			if !lane.ailing {
				shipments = c.load(shipments, lane)
			}
		}
		c.mu.Unlock()
		began := time.Now()
		for _, lane := range c.ship(shipments) {
			c.workers.Go(func() { c.nurse(lane) })
		}
		if len(shipments) >= busyLanes {
			time.Sleep(busyPace - time.Since(began))
		}
	}
}

// nurse sends for an ailing lane until an Append succeeds.
func (c *Client) nurse(lane *lane) {
	for failures := 0; pause(c.life, failures); failures++ {
		c.mu.Lock()
		shipments := c.load(nil, lane)
		c.mu.Unlock()
		if len(c.ship(shipments)) == 0 {
			break
		}
	}
	c.mu.Lock()
	lane.ailing = false
	c.mu.Unlock()
	c.wakeSender()
}

// load adds the head of a lane's queue to shipments, without the calls that have ended. It needs c.mu.
func (c *Client) load(shipments []shipment, lane *lane) []shipment {
	if len(lane.queue) == 0 {
		return shipments
	}
	head := lane.queue[:min(len(lane.queue), maxBatchRecords)]
	if lane.queue = lane.queue[len(head):]; len(lane.queue) > 0 {
		c.wakeSender()
	} else {
		lane.queue = nil
	}
	calls := make([]*call, 0, len(head))
	records := make([]stream.Record, 0, len(head))
	for _, call := range head {
		if c.calls[call.id] == nil || call.ctx.Err() != nil {
			continue
		}
		c.counter++
		call.send = c.counter
		record := call.record
		record.Headers = []stream.Header{{Key: outbox.CorrelationHeader, Value: c.correlation(call)}}
		if traceparent, _ := call.ctx.Value(traceparentKey{}).(string); traceparent != "" {
			record.Headers = append(record.Headers, stream.Header{Key: outbox.TraceHeader, Value: []byte(traceparent)})
		}
		calls, records = append(calls, call), append(records, record)
	}
	if len(calls) == 0 {
		return shipments
	}
	batch := stream.Batch{Topic: c.namespace.Commands(), Partition: lane.partition, Records: records}
	return append(shipments, shipment{lane, calls, batch})
}

// ship appends the shipments, and returns the lanes that must try again, marked as ailing.
func (c *Client) ship(shipments []shipment) (ailing []*lane) {
	if len(shipments) == 0 {
		return nil
	}
	batches := make([]stream.Batch, len(shipments))
	for i, s := range shipments {
		batches[i] = s.batch
	}
	for i, appended := range c.log.Append(c.life, batches) {
		s := shipments[i]
		switch {
		case appended.Err == nil:
			c.markSent(s.calls)
		case isFinal(appended.Err):
			for _, call := range s.calls {
				c.abandon(call, appended.Err)
			}
		default:
			c.note(appended.Err)
			c.mu.Lock()
			s.lane.queue = append(s.calls, s.lane.queue...)
			s.lane.ailing = true
			c.mu.Unlock()
			ailing = append(ailing, s.lane)
		}
	}
	return ailing
}

func (c *Client) markSent(calls []*call) {
	now := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range calls {
		call.sentAt = now
		call.sends++
	}
}
