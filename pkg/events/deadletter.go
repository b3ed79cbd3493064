package events

import "time"

// DeadLetter keeps a record that got no result, with its cause and origin.
type DeadLetter struct {
	Cause     string    `json:"cause"`
	Topic     string    `json:"topic"`
	Partition int       `json:"partition"`
	Offset    int64     `json:"offset"`
	Time      time.Time `json:"time"`
	// Key and Value are base64 in JSON, since they may not be text.
	Key   []byte `json:"key,omitempty"`
	Value []byte `json:"value,omitempty"`
	// Size is the length of the original value. If Value is shorter, read the rest at the origin.
	Size int `json:"size"`
}
