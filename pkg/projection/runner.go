package projection

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"
	"github.com/segmentio/kafka-go/sasl"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/satchel/satchel/internal/archive"
	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/views/copies"
)

const (
	// surveyInterval is how soon a rebuild, a recreated topic or an outage is noticed.
	surveyInterval = time.Second
	// callTimeout bounds one survey or commit, so that a server that never answers is reported.
	callTimeout = 30 * time.Second
	// retiredGrace lets queries that began on a copy finish after another has replaced it.
	retiredGrace = time.Minute
)

// Config says where the events are and where the views go.
type Config struct {
	Brokers []string
	// TLS and SASL are nil for a cluster that asks for neither.
	TLS  *tls.Config
	SASL sasl.Mechanism
	// Namespace is "satchel" if empty.
	Namespace string
	// Database must be on a replica set. The `satchel views` commands work on the one named after
	// the namespace, as in "satchel_views".
	Database *mongo.Database
	// Postgres is given in place of Database.
	Postgres *pgxpool.Pool
	// Schema is created if it does not exist. If empty, it is the one that `satchel views` works on.
	Schema string
	// Archive is the URL of the archive, which has the events that were trimmed from the topic. If
	// empty, it is the one that the namespace remembers, where the database lets that be read.
	Archive string
	// Logger is silent if zero.
	Logger zerolog.Logger
	// Metrics, if set, receives the satchel_view_* metrics.
	Metrics prometheus.Registerer
	// ClientID names the program in Kafka's quotas and logs. It is "satchel-projection" when empty.
	ClientID string
}

// Runner keeps views up to date. Any number may run the same view: one writes and the rest stand by.
type Runner struct {
	views     []View
	namespace stream.Namespace
	kafka     *kafkalog.Client
	history   archive.History
	database  database
	registry  copies.Registry
	logger    zerolog.Logger
	metrics   *metrics
	feeds     *feeds
	turns     turns

	// health is the outcome of the last survey.
	health atomic.Pointer[error]

	// The rest belongs to Run's goroutine.
	head    copies.Head
	workers map[string]*worker
}

var viewName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// New checks the configuration and the views. It does no I/O.
func New(config Config, views ...View) (*Runner, error) {
	if len(config.Brokers) == 0 || (config.Database == nil) == (config.Postgres == nil) || len(views) == 0 {
		return nil, errors.New("a runner needs Brokers, either a Database or Postgres, and at least one view")
	}
	config.Namespace = cmp.Or(config.Namespace, "satchel")
	database := config.database()
	for i, view := range views {
		switch {
		case !viewName.MatchString(view.Name):
			return nil, fmt.Errorf("view name %q must be 1 to 64 ASCII letters, digits, hyphens and underscores", view.Name)
		case slices.ContainsFunc(views[:i], func(other View) bool { return other.Name == view.Name }):
			return nil, fmt.Errorf("view %q is given twice", view.Name)
		}
		if err := database.check(view); err != nil {
			return nil, fmt.Errorf("view %q %w", view.Name, err)
		}
	}
	if config.Archive != "" {
		if _, err := archive.ParseURL(config.Archive); err != nil {
			return nil, err
		}
	}
	metrics, err := newMetrics(config.Metrics)
	if err != nil {
		return nil, err
	}
	r := &Runner{
		views:     slices.Clone(views),
		namespace: stream.Namespace(config.Namespace),
		kafka:     kafkalog.New(kafkalog.Config{Brokers: config.Brokers, TLS: config.TLS, SASL: config.SASL, ClientID: cmp.Or(config.ClientID, "satchel-projection")}),
		database:  database,
		registry:  copies.Registry{Store: database},
		logger:    config.Logger,
		metrics:   metrics,
		turns:     make(turns, 1),
		workers:   map[string]*worker{},
	}
	r.history = archive.History{Log: r.kafka, Namespace: r.namespace, URL: config.Archive, Remembered: config.rememberedArchive, Logger: r.logger}
	r.feeds = &feeds{newReader: func() stream.Reader { return r.history.NewReader(r.namespace.Events()) }}
	r.health.Store(new(errStarting))
	return r, nil
}

var errStarting = errors.New("starting")

// Ready returns nil if every view was being kept up to date a moment ago, and otherwise says what
// is in the way: an outage, a gap in the events, a newer event format or an error from Apply.
func (r *Runner) Ready() error { return *r.health.Load() }

// Run works until ctx ends. It waits out every failure, which it logs and [Runner.Ready] reports.
// Call it once.
func (r *Runner) Run(ctx context.Context) {
	var reporting sync.WaitGroup
	reporting.Go(func() { r.report(ctx) })
	defer reporting.Wait()
	defer r.kafka.Close()
	defer r.feeds.running.Wait()
	defer r.stopWorkers(func(*worker) bool { return true })
	for {
		err := r.survey(ctx)
		if ctx.Err() != nil {
			r.health.Store(new(errors.New("stopped")))
			return
		}
		pause := surveyInterval
		if errors.Is(err, errStarting) {
			pause /= 10
		} else if err != nil && err.Error() != fmt.Sprint(r.Ready()) {
			r.logger.Error().Err(err).Msg("views are not being kept up to date")
		}
		r.health.Store(&err)
		_ = clock.System{}.Sleep(ctx, pause)
	}
}

// survey matches the workers to the copies that exist, and returns what holds any of them up.
func (r *Runner) survey(run context.Context) error {
	ctx, cancel := context.WithTimeout(run, callTimeout)
	defer cancel()
	head, err := copies.ReadHead(ctx, r.kafka, r.namespace)
	if err != nil {
		return fmt.Errorf("read topic %s: %w", r.namespace.Events(), err)
	}
	if head.Topic != r.head.Topic || len(head.Bounds) != len(r.head.Bounds) {
		r.stopWorkers(func(*worker) bool { return true })
	}
	r.head = head
	all, err := r.registry.Copies(ctx, "")
	if err != nil {
		return fmt.Errorf("read the views' positions: %w", err)
	}
	r.stopWorkers(func(w *worker) bool {
		return !slices.ContainsFunc(all, func(c copies.Copy) bool { return c.ID == w.id && c.State != copies.Retired })
	})
	var problems []error
	for _, view := range r.views {
		own := slices.DeleteFunc(slices.Clone(all), func(c copies.Copy) bool { return c.View != view.Name })
		err := r.tend(ctx, run, view, own)
		r.metrics.observe(view.Name, own, head, err != nil && !errors.Is(err, errStarting))
		if err != nil {
			problems = append(problems, fmt.Errorf("view %s: %w", view.Name, err))
		}
	}
	return errors.Join(problems...)
}

// tend starts a worker, which lives as long as run, for each of a view's copies that lacks one.
func (r *Runner) tend(ctx, run context.Context, view View, all []copies.Copy) error {
	if len(all) == 0 {
		if err := r.registry.Register(ctx, view.Name); err != nil {
			return err
		}
		return errStarting
	}
	var problems []error
	for _, c := range all {
		if c.State == copies.Retired {
			if time.Since(c.RetiredAt) > retiredGrace {
				problems = append(problems, r.registry.Drop(ctx, c))
			}
			continue
		}
		if r.workers[c.ID] == nil {
			r.workers[c.ID] = r.startWorker(run, view, c.ID)
		}
		// The start of a rebuild must not take a serving projector out of service.
		if problem := *r.workers[c.ID].problem.Load(); c.State == copies.Serving || !errors.Is(problem, errStarting) {
			problems = append(problems, problem, c.Gap())
		}
	}
	return errors.Join(problems...)
}

func (r *Runner) stopWorkers(which func(*worker) bool) {
	var stopping sync.WaitGroup
	for id, w := range r.workers {
		if which(w) {
			stopping.Go(w.stop)
			delete(r.workers, id)
		}
	}
	stopping.Wait()
}
