package processor

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Metrics are shared by a process's lanes. No label holds anything that a sender chose.
type Metrics struct {
	transactionSeconds, batchSize  prometheus.Histogram
	applied, duplicates            prometheus.Counter
	rejections, retries            *prometheus.CounterVec
	unmatched, unstorable          prometheus.Counter
	fenced, failures               prometheus.Counter
	cacheHits, cacheMisses         prometheus.Counter
	forwards, deadLetters          prometheus.Counter
	refusals                       prometheus.Counter
	held                           *prometheus.GaugeVec
	lagCommands, unpublishedEvents *prometheus.GaugeVec
	activeFormat                   prometheus.Gauge
	switchesOff                    *prometheus.GaugeVec
}

// NewMetrics registers the processor's metrics, unless registerer is nil.
func NewMetrics(registerer prometheus.Registerer) *Metrics {
	with := promauto.With(registerer)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	m := &Metrics{
		transactionSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "satchel_transaction_duration_seconds", Help: "Time to load, decide and commit a batch.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2, 15),
		}),
		batchSize: with.NewHistogram(prometheus.HistogramOpts{
			Name: "satchel_batch_size", Help: "Records in a committed batch.", Buckets: prometheus.ExponentialBuckets(1, 2, 14),
		}),
		applied:    counter("satchel_commands_applied_total", "Commands that took effect."),
		duplicates: counter("satchel_duplicate_requests_total", "Retries that got their first answer again."),
		rejections: with.NewCounterVec(prometheus.CounterOpts{Name: "satchel_rejections_total", Help: "Commands rejected."}, []string{"code"}),
		retries: with.NewCounterVec(prometheus.CounterOpts{
			Name: "satchel_transaction_retries_total", Help: "Batches decided again after a conflict, or split after a failure.",
		}, []string{"cause"}),
		unmatched:   counter("satchel_conditional_write_misses_total", "Transactions in which a conditional write matched nothing."),
		unstorable:  counter("satchel_validator_failures_total", "Transactions that the database refused for a validator or for their size."),
		fenced:      counter("satchel_fenced_total", "Times that a partition was found taken over by another."),
		failures:    counter("satchel_lane_failures_total", "Outages, unknown outcomes and failed checks, each followed by a new takeover."),
		cacheHits:   counter("satchel_cache_hits_total", "Players found in memory."),
		cacheMisses: counter("satchel_cache_misses_total", "Players looked up in the database."),
		forwards:    counter("satchel_forwards_total", "Records that arrived on the wrong partition and were sent on."),
		deadLetters: counter("satchel_dead_letters_total", "Records that could not be answered."),
		refusals:    counter("satchel_refused_diversions_total", "Forwards and dead letters that the broker refused, and that were tried in another form."),
		held: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "satchel_partition_held", Help: "1 for the cause that holds a partition back.",
		}, []string{"partition", "cause"}),
		activeFormat: with.NewGauge(prometheus.GaugeOpts{
			Name: "satchel_active_format", Help: "The namespace's active format at the last takeover, or 0 before the first.",
		}),
		switchesOff: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "satchel_switches_off", Help: "Switches that staff have turned off.",
		}, []string{"kind"}),
		lagCommands: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "satchel_processor_lag_commands", Help: "Records behind the command log's high watermark.",
		}, []string{"partition"}),
		unpublishedEvents: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "satchel_unpublished_events", Help: "Events committed and not yet published.",
		}, []string{"partition"}),
	}
	// A series that starts at its first increment shows no increase.
	m.retries.WithLabelValues("conflict")
	m.retries.WithLabelValues("split")
	m.rejections.WithLabelValues(string(events.InvalidCommand))
	m.controls(&state.Controls{})
	return m
}

func (m *Metrics) controls(controls *state.Controls) {
	off := map[commands.SwitchKind]float64{}
	for _, s := range controls.Off {
		off[s.Kind]++
	}
	for _, kind := range rules.SwitchKinds {
		m.switchesOff.WithLabelValues(string(kind)).Set(off[kind])
	}
}

func (m *Metrics) unpublished(partition int, count int64) {
	m.unpublishedEvents.WithLabelValues(strconv.Itoa(partition)).Set(float64(count))
}

func (m *Metrics) stands(partition int, lag int64, held hold) {
	label := strconv.Itoa(partition)
	m.lagCommands.WithLabelValues(label).Set(float64(lag))
	for _, cause := range holds {
		value := 0.0
		if cause == held {
			value = 1
		}
		m.held.WithLabelValues(label, string(cause)).Set(value)
	}
}

// forget drops a partition's gauges when another process may take it.
func (m *Metrics) forget(partition int) {
	m.held.DeletePartialMatch(prometheus.Labels{"partition": strconv.Itoa(partition)})
	m.lagCommands.DeleteLabelValues(strconv.Itoa(partition))
	m.unpublishedEvents.DeleteLabelValues(strconv.Itoa(partition))
}

// count follows a commit, so that a try which failed counts for nothing.
func (m *Metrics) count(t *transaction) {
	m.batchSize.Observe(float64(t.taken))
	for i := range t.replies {
		switch result := &t.replies[i].Result; {
		case result.Duplicate:
			m.duplicates.Inc()
		case result.Error != nil:
			m.rejections.WithLabelValues(string(result.Error.Code)).Inc()
		default:
			m.applied.Inc()
		}
	}
}
