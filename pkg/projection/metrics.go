package projection

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/satchel/satchel/internal/views/copies"
)

// metrics are labelled by view alone.
type metrics struct {
	lag, rebuildLag, stalled   *prometheus.GaugeVec
	applied, skipped, failures *prometheus.CounterVec
	commitSeconds              *prometheus.HistogramVec
}

func newMetrics(registry prometheus.Registerer) (*metrics, error) {
	labels := []string{"view"}
	gauge := func(name, help string) *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	counter := func(name, help string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &metrics{
		lag:        gauge("satchel_view_lag_events", "Events that the view's serving copy has yet to apply."),
		rebuildLag: gauge("satchel_view_rebuild_lag_events", "Events that the view's rebuild has yet to apply, or 0 if there is none."),
		stalled:    gauge("satchel_view_stalled", "1 while a gap or an error holds the view up."),
		applied:    counter("satchel_view_events_total", "Events applied by this process."),
		skipped:    counter("satchel_view_skipped_records_total", "Records passed over: repeats, events behind a gap and records that are not events."),
		failures:   counter("satchel_view_failures_total", "Failed reads and commits, each of which is tried again."),
		commitSeconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "satchel_view_commit_duration_seconds", Help: "Time to apply and commit a batch.",
		}, labels),
	}
	if registry == nil {
		return m, nil
	}
	for _, collector := range []prometheus.Collector{m.lag, m.rebuildLag, m.stalled, m.applied, m.skipped, m.failures, m.commitSeconds} {
		if err := registry.Register(collector); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// observe sets a view's gauges from what is stored, so a runner that stands by reports them too.
func (m *metrics) observe(view string, all []copies.Copy, head copies.Head, stalled bool) {
	lag := map[copies.State]int64{}
	for _, c := range all {
		lag[c.State] = c.Lag(head)
	}
	m.lag.WithLabelValues(view).Set(float64(lag[copies.Serving]))
	m.rebuildLag.WithLabelValues(view).Set(float64(lag[copies.Building]))
	if stalled {
		m.stalled.WithLabelValues(view).Set(1)
	} else {
		m.stalled.WithLabelValues(view).Set(0)
	}
	// A series that first appears above zero hides its first increase from rate().
	m.applied.WithLabelValues(view)
	m.skipped.WithLabelValues(view)
	m.failures.WithLabelValues(view)
	m.commitSeconds.WithLabelValues(view)
}
