package stream

import "github.com/segmentio/kafka-go"

// PartitionOf returns a key's home among count partitions, by murmur2 as Java's client does.
func PartitionOf(key string, count int) int {
	// The balancer only indexes its list, and building one for each record would be wasteful.
	return kafka.Murmur2Balancer{Consistent: true}.Balance(kafka.Message{Key: []byte(key)}, partitionNumbers[:count]...)
}

// MaxPartitions is the most partitions that a topic may have.
const MaxPartitions = 4096

var partitionNumbers = func() (numbers [MaxPartitions]int) {
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}()
