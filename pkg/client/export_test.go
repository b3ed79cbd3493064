package client

import "github.com/satchel/satchel/internal/log/stream"

// OpenOn returns a client of a log that a test can put faults in.
func OpenOn(log stream.Log, namespace stream.Namespace) *Client {
	return open(log, func() {}, namespace, "")
}
