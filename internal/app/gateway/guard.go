package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	maxTargetBytes = 8 << 10
	// transferTimeout is how long a caller has to send its body, and again to take the response.
	transferTimeout = 30 * time.Second
)

// guard stands between the mux and every route under /v1. It checks the token, applies the limits
// and counts the request.
type guard struct {
	*http.ServeMux
	keys      keyring
	timeouts  map[access]time.Duration
	inFlight  map[access]chan struct{}
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func newGuard(mux *http.ServeMux, keys keyring, flags Flags, metrics prometheus.Registerer) *guard {
	g := &guard{
		ServeMux: mux,
		keys:     keys,
		timeouts: map[access]time.Duration{readAccess: flags.QueryTimeout, writeAccess: flags.CommandTimeout},
		// Counted apart, so that commands waiting out a stopped processor leave room for reads.
		inFlight: map[access]chan struct{}{
			readAccess:  make(chan struct{}, flags.MaxInFlight),
			writeAccess: make(chan struct{}, flags.MaxInFlight),
		},
		requests: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "satchel_gateway_requests_total", Help: "HTTP requests, by route and status code.",
		}, []string{"route", "code"}),
		durations: promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
			Name: "satchel_gateway_request_duration_seconds", Help: "Time to answer an HTTP request, by route.",
		}, []string{"route"}),
	}
	g.handle("/v1/", func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, huma.Error404NotFound("There is no such route. /openapi.json lists them."))
	})
	return g
}

// HandleFunc is how huma adds a route.
func (g *guard) HandleFunc(pattern string, next func(http.ResponseWriter, *http.Request)) {
	method, path, _ := strings.Cut(pattern, " ")
	kind := accessFor(method)
	g.handle(path, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != method && (r.Method != http.MethodHead || method != http.MethodGet) {
			w.Header().Set("Allow", method)
			writeProblem(w, huma.Error405MethodNotAllowed("This route takes "+method+"."))
			return
		}
		if problem := g.keys.check(kind, r.Header); problem != nil {
			w.Header().Set("WWW-Authenticate", `Bearer realm="satchel"`)
			writeProblem(w, problem)
			return
		}
		if problem := readTarget(r); problem != nil {
			writeProblem(w, problem)
			return
		}
		select {
		case g.inFlight[kind] <- struct{}{}:
			defer func() { <-g.inFlight[kind] }()
		default:
			writeProblem(w, huma.Error503ServiceUnavailable("The gateway is at its limit of requests in flight, and did nothing. Try again shortly."))
			return
		}
		// A writer with no deadlines is a test's, and has no slow caller to cut off.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(g.timeouts[kind] + transferTimeout))
		ctx, cancel := context.WithTimeout(r.Context(), g.timeouts[kind])
		defer cancel()
		next(w, r.WithContext(ctx))
	})
}

func accessFor(method string) access {
	if method == http.MethodGet {
		return readAccess
	}
	return writeAccess
}

// handle labels metrics with the route's pattern, so that no caller can add a label value.
func (g *guard) handle(path string, next http.HandlerFunc) {
	route := prometheus.Labels{"route": path}
	counted := promhttp.InstrumentHandlerCounter(g.requests.MustCurryWith(route),
		promhttp.InstrumentHandlerDuration(g.durations.MustCurryWith(route), next))
	g.ServeMux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		counted(w, r)
	})
}

// readTarget refuses a query that would otherwise be half ignored. It also moves ids from the query
// to the path: clients and proxies rewrite segments such as ".." however they are escaped, so any
// id may be given as "-" in the path and by name in the query.
func readTarget(r *http.Request) huma.StatusError {
	if len(r.RequestURI) > maxTargetBytes {
		return huma.NewError(http.StatusRequestURITooLong, "The path and query are over 8 KiB.")
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return huma.Error400BadRequest(fmt.Sprintf("The query cannot be read: %v.", err))
	}
	for name, values := range query {
		if len(values) > 1 {
			return huma.Error400BadRequest(fmt.Sprintf("The query gives %q more than once.", name))
		}
		if r.PathValue(name) == "-" {
			r.SetPathValue(name, values[0])
			query.Del(name)
		}
	}
	r.URL.RawQuery = query.Encode()
	return nil
}

func writeProblem(w http.ResponseWriter, problem huma.StatusError) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(problem.GetStatus())
	_ = json.NewEncoder(w).Encode(problem) // only a caller who has left makes this fail
}
