package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	readyTimeout    = 3 * time.Second
	shutdownTimeout = 2 * time.Second
)

type readyCheck struct {
	name  string
	check func(context.Context) error
}

// Ready adds a check to /readyz.
func (e *Env) Ready(name string, check func(context.Context) error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.checks = append(e.checks, readyCheck{name, check})
}

// CountChecks is the number of calls to Ready so far.
func (e *Env) CountChecks() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.checks)
}

// CheckReady says why the program is not ready. One that has added no check yet is still starting.
func (e *Env) CheckReady(ctx context.Context) error {
	e.mu.Lock()
	checks := e.checks
	e.mu.Unlock()
	if len(checks) == 0 {
		return errors.New("starting")
	}
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	var problems []error
	for _, c := range checks {
		if err := c.check(ctx); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", c.name, err))
		}
	}
	return errors.Join(problems...)
}

func (e *Env) routeHealth() {
	e.Mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	e.Mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := e.CheckReady(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ready")
	})
	e.Metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "satchel_ready", Help: "1 if /readyz passes."}, func() float64 {
		if e.CheckReady(context.Background()) != nil {
			return 0
		}
		return 1
	}))
	e.Mux.Handle("GET /metrics", promhttp.HandlerFor(e.Metrics, promhttp.HandlerOpts{}))
}

// ServeMux serves Mux until ctx ends.
func (e *Env) ServeMux(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: e.Mux, MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}
