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

	"github.com/satchel/satchel/internal/app/gateway/access"
)

const (
	maxTargetBytes = 8 << 10
	// transferTimeout is how long a caller has to send its body, and again to take the response.
	transferTimeout = 30 * time.Second
	// signInTimeout covers the calls to the provider.
	signInTimeout = 20 * time.Second
	// Planning a clawback reads the ledger, which takes up to a minute and 512 MiB for a million events.
	planTimeout, maxPlanning = 5 * time.Minute, 2
)

// guard stands between the mux and every route under /v1 and /auth. It checks who is calling, applies
// the limits and counts the request.
type guard struct {
	*http.ServeMux
	door *access.Door
	// audiences says, by path, who may use each route.
	audiences                     map[string]access.Audience
	reads, writes, signIns, plans limits
	requests                      *prometheus.CounterVec
	durations                     *prometheus.HistogramVec
}

// limits are kept for each kind of request apart, so that commands waiting out a stopped processor,
// or sign-ins a stopped provider, leave room for reads.
type limits struct {
	timeout  time.Duration
	inFlight chan struct{}
}

func newGuard(mux *http.ServeMux, door *access.Door, flags Flags, metrics prometheus.Registerer) *guard {
	g := &guard{
		ServeMux:  mux,
		door:      door,
		audiences: map[string]access.Audience{},
		reads:     limits{flags.QueryTimeout, make(chan struct{}, flags.MaxInFlight)},
		writes:    limits{flags.CommandTimeout, make(chan struct{}, flags.MaxInFlight)},
		signIns:   limits{signInTimeout, make(chan struct{}, flags.MaxInFlight)},
		plans:     limits{planTimeout, make(chan struct{}, maxPlanning)},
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
	for pattern, next := range door.Routes() {
		g.route(pattern, g.signIns.around(next))
	}
	return g
}

// HandleFunc is how huma adds a route.
func (g *guard) HandleFunc(pattern string, next func(http.ResponseWriter, *http.Request)) {
	method, path, _ := strings.Cut(pattern, " ")
	who := g.audiences[path]
	if len(who.Security()) == 0 {
		panic(pattern + " does not say who may use it")
	}
	kind := g.writes
	if method == http.MethodGet {
		kind = g.reads
	} else if path == planRoute {
		kind = g.plans
	}
	limited := kind.around(func(w http.ResponseWriter, r *http.Request) huma.StatusError {
		next(w, r)
		return nil
	})
	g.route(pattern, func(w http.ResponseWriter, r *http.Request) huma.StatusError {
		caller, problem := g.door.Identify(r)
		if problem == nil {
			problem = caller.Admit(who, path)
		}
		if problem != nil {
			w.Header().Set("WWW-Authenticate", `Bearer realm="satchel"`)
			return problem
		}
		return limited(w, r.WithContext(access.WithCaller(r.Context(), caller)))
	})
}

func (g *guard) route(pattern string, next access.Handler) {
	method, path, _ := strings.Cut(pattern, " ")
	g.handle(path, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != method && (r.Method != http.MethodHead || method != http.MethodGet) {
			w.Header().Set("Allow", method)
			writeProblem(w, huma.Error405MethodNotAllowed("This route takes "+method+"."))
		} else if problem := next(w, r); problem != nil {
			writeProblem(w, problem)
		}
	})
}

func (l limits) around(next access.Handler) access.Handler {
	return func(w http.ResponseWriter, r *http.Request) huma.StatusError {
		if problem := readTarget(r); problem != nil {
			return problem
		}
		select {
		case l.inFlight <- struct{}{}:
			defer func() { <-l.inFlight }()
		default:
			return huma.Error503ServiceUnavailable("The gateway is at its limit of requests in flight, and did nothing. Try again shortly.")
		}
		// A writer with no deadlines is a test's, and has no slow caller to cut off.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(l.timeout + transferTimeout))
		ctx, cancel := context.WithTimeout(r.Context(), l.timeout)
		defer cancel()
		return next(w, r.WithContext(ctx))
	}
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
