package kafkalog

import (
	"errors"
	"fmt"

	"github.com/segmentio/kafka-go"

	"github.com/satchel/satchel/internal/log/stream"
)

var errClosed = errors.New("the Kafka client is closed")

// codeError turns a broker's error code into one of stream's errors where one fits. detail is the
// broker's own message, if it sent one.
func codeError(code int16, detail string) error {
	if code == 0 {
		return nil
	}
	cause := brokerError{code: kafka.Error(code), detail: detail}
	switch cause.code {
	case kafka.UnknownTopicOrPartition:
		return stream.ErrNoTopic
	case kafka.OffsetOutOfRange:
		return stream.ErrOutOfRange
	case kafka.MessageSizeTooLarge, kafka.RecordListTooLarge, kafka.InvalidRecord, kafka.InvalidTimestamp,
		kafka.InvalidTopic, kafka.InvalidSessionTimeout, kafka.InvalidGroupId, kafka.InconsistentGroupProtocol,
		kafka.InvalidConfiguration, kafka.InvalidReplicationFactor, kafka.InvalidPartitionNumber, kafka.PolicyViolation,
		kafka.TopicAuthorizationFailed, kafka.GroupAuthorizationFailed, kafka.ClusterAuthorizationFailed,
		kafka.SASLAuthenticationFailed, kafka.UnsupportedSASLMechanism, kafka.IllegalSASLState:
		return refused(cause)
	default:
		return cause
	}
}

// brokerError prints a code without the paragraph that kafka.Error adds to it.
type brokerError struct {
	code   kafka.Error
	detail string
}

func (e brokerError) Error() string {
	if e.detail == "" {
		return e.code.Title()
	}
	return e.code.Title() + ": " + e.detail
}

func (e brokerError) Unwrap() error { return e.code }

func refused(cause error) error { return fmt.Errorf("%w: %w", stream.ErrRefused, cause) }

func partitionError(topic string, partition int, err error) error {
	return fmt.Errorf("topic %s, partition %d: %w", topic, partition, err)
}
