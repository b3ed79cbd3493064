package stream_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/satchel/satchel/internal/log/stream"
)

// franz-go's default partitioner is an independent port of Java's.
func TestPartitionOfAgreesWithAnotherMurmur2(t *testing.T) {
	other := kgo.StickyKeyPartitioner(nil).ForTopic("t")
	random := rapid.StringN(1, -1, 128)
	for seed := range 2000 {
		key, count := random.Example(seed), 1+seed*seed%stream.MaxPartitions
		if got, want := stream.PartitionOf(key, count), other.Partition(&kgo.Record{Key: []byte(key)}, count); got != want {
			t.Fatalf("key %q goes to partition %d of %d, want %d", key, got, count, want)
		}
	}
}
