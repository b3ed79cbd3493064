package client

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/pkg/events"
)

const (
	// readWait bounds an idle read. A record ends the wait at once.
	readWait = time.Second
	// boundsInterval is how often a listener looks for partitions added to its topic.
	boundsInterval = 30 * time.Second
)

// unchecked skips a test that Satchel's own records cannot fail. Decoding is the client's main cost.
var unchecked = jsontext.AllowDuplicateNames(true)

// correlation names one send of one call. Results are matched by this header and not by their ids,
// because two calls can share their ids and differ in payload, and then have different answers.
// It also lets a client pass over other clients' results without decoding them.
func (c *Client) correlation(call *call) []byte {
	header := append(make([]byte, 0, 32), c.token...)
	header = append(strconv.AppendUint(header, call.id, 36), '.')
	return strconv.AppendUint(header, call.send, 36)
}

func (c *Client) parseCorrelation(headers []stream.Header) (id, send uint64, ours bool) {
	for _, header := range headers {
		if header.Key != outbox.CorrelationHeader {
			continue
		}
		numbers, ours := bytes.CutPrefix(header.Value, []byte(c.token))
		if !ours {
			break
		}
		idText, sendText, _ := bytes.Cut(numbers, []byte("."))
		id, idErr := strconv.ParseUint(string(idText), 36, 64)
		send, sendErr := strconv.ParseUint(string(sendText), 36, 64)
		return id, send, idErr == nil && sendErr == nil
	}
	return 0, 0, false
}

// receive reads a results topic from the offsets in next until the client closes.
func (c *Client) receive(topic string, next map[int]int64) {
	reader := c.log.NewReader(topic)
	defer reader.Close()
	checked := time.Now()
	for failures := 0; c.life.Err() == nil; {
		fetched, err := reader.Read(c.life, next, readWait)
		heard := false
		for _, f := range fetched {
			if f.Err != nil {
				err = f.Err
				if errors.Is(err, stream.ErrOutOfRange) {
					delete(next, f.Partition)
				}
				continue
			}
			for _, record := range f.Records {
				c.deliver(record)
			}
			next[f.Partition], heard = f.Next, true
		}
		if err == nil {
			failures = 0
		} else if c.note(err); !heard {
			pause(c.life, failures)
			failures++
		}
		if errors.Is(err, stream.ErrOutOfRange) || time.Since(checked) > boundsInterval || len(next) == 0 {
			c.fillPartitions(topic, next)
			checked = time.Now()
		}
	}
}

// fillPartitions starts the partitions that next lacks at their ends. Retries fetch what that passes over.
func (c *Client) fillPartitions(topic string, next map[int]int64) {
	bounds, err := c.log.Bounds(c.life, topic)
	if err != nil {
		c.note(err)
		return
	}
	for partition, b := range bounds {
		if _, reading := next[partition]; !reading {
			next[partition] = b.End
		}
	}
}

func (c *Client) deliver(record stream.Record) {
	id, send, ours := c.parseCorrelation(record.Headers)
	if !ours {
		return
	}
	c.mu.Lock()
	call := c.calls[id]
	if call != nil {
		delete(c.calls, id)
		call.lane.answered = max(call.lane.answered, send)
	}
	c.mu.Unlock()
	if call == nil {
		return
	}
	call.unwatch()
	var result events.Result
	switch err := json.Unmarshal(record.Value, &result, unchecked); {
	case err != nil:
		call.done(events.Result{}, unknownOutcome(fmt.Errorf("the result cannot be read: %w", err)))
	case result.Error != nil:
		call.done(result, result.Error)
	default:
		call.done(result, nil)
	}
}
