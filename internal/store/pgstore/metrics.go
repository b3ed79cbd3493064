package pgstore

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics tell how a program's transactions get in one another's way.
type Metrics struct {
	lockWaits                        prometheus.Histogram
	lockTimeouts, deadlocks, retries prometheus.Counter
}

// NewMetrics registers the metrics, unless registry is nil.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	return &Metrics{
		lockWaits: with.NewHistogram(prometheus.HistogramOpts{
			Name: "satchel_postgres_lock_wait_seconds", Help: "Time that a statement took to lock shared documents, or to fail to.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 7),
		}),
		lockTimeouts: counter("satchel_postgres_lock_timeouts_total", "Statements that gave up waiting for a lock."),
		deadlocks:    counter("satchel_postgres_deadlocks_total", "Transactions that PostgreSQL ended to break a deadlock."),
		retries:      counter("satchel_postgres_retries_total", "Transactions to be tried again after a serialization failure or a deadlock."),
	}
}
