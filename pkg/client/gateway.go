package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// GatewayConfig says where a gateway is.
type GatewayConfig struct {
	// URL is the gateway's address, without "/v1", as in "http://127.0.0.1:8080".
	URL string
	// Token is one of the gateway's read tokens. Space around it, as a file may have, is dropped.
	Token string
	// HTTPClient is [http.DefaultClient] when nil.
	HTTPClient *http.Client
}

// Gateway reads Satchel's state and views over HTTP. It is safe for concurrent use, and does not retry.
type Gateway struct {
	base  *url.URL
	token string
	http  *http.Client
}

// NewGateway checks the configuration and does no I/O.
func NewGateway(config GatewayConfig) (*Gateway, error) {
	base, err := url.Parse(config.URL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("satchel: the gateway's URL must be http:// or https:// and a host")
	}
	token := strings.TrimSpace(config.Token)
	if token == "" {
		return nil, errors.New("satchel: the gateway needs a read token")
	}
	return &Gateway{base, token, cmp.Or(config.HTTPClient, http.DefaultClient)}, nil
}

// A [GatewayError] matches at most one of these.
var (
	// ErrNotFound means that there is no such document, answer or spent key.
	ErrNotFound = errors.New("satchel: not found")
	// ErrUnauthorized means that the token is not one of the gateway's read tokens.
	ErrUnauthorized = errors.New("satchel: the token was refused")
	// ErrBadQuery means that an id, filter or cursor must be changed.
	ErrBadQuery = errors.New("satchel: bad query")
	// ErrUnavailable is worth a retry. An error in reaching the gateway matches it too.
	ErrUnavailable = errors.New("satchel: the gateway is unavailable")
)

// GatewayError is a response other than 200.
type GatewayError struct {
	Status int    `json:"-"`
	Detail string `json:"detail"`
	// Parameters lists those that were refused.
	Parameters []BadParameter `json:"errors"`
}

// BadParameter says what is wrong at a Location such as "query.limit".
type BadParameter struct {
	Location string `json:"location"`
	Message  string `json:"message"`
}

func (e *GatewayError) Error() string {
	parts := []string{fmt.Sprintf("satchel: the gateway answered %d: %s", e.Status, cmp.Or(e.Detail, http.StatusText(e.Status)))}
	for _, bad := range e.Parameters {
		parts = append(parts, bad.Location+": "+bad.Message)
	}
	return strings.Join(parts, "; ")
}

// Unwrap returns the kind of failure, or nil.
func (e *GatewayError) Unwrap() error {
	switch e.Status {
	case http.StatusNotFound:
		// A wrong URL, or a gateway too old for the route, must not pass for an unspent key.
		if e.Detail != "" && !strings.HasPrefix(e.Detail, "There is no such route") {
			return ErrNotFound
		}
	case http.StatusUnauthorized, http.StatusForbidden:
		return ErrUnauthorized
	case http.StatusBadRequest, http.StatusRequestURITooLong, http.StatusUnprocessableEntity:
		return ErrBadQuery
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return ErrUnavailable
	}
	return nil
}

// parameters is a query. It carries the ids too, for which the path has "-": proxies rewrite some
// ids in a path however they are escaped.
type parameters map[string]string

// optional is the text of a parameter, or "" for the zero value, which is not sent.
func optional[T comparable](value T) string {
	if value == *new(T) {
		return ""
	}
	return fmt.Sprint(value)
}

func given[T bool | float64](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// get reads a route such as "players/{playerId}/lobby".
func get[T any](ctx context.Context, g *Gateway, route string, with parameters) (body T, err error) {
	query, segments := url.Values{}, strings.Split("v1/"+route, "/")
	for name, value := range with {
		if value != "" {
			query.Set(name, value)
		}
	}
	for i, segment := range segments {
		if name := strings.Trim(segment, "{}"); name != segment {
			if segments[i] = "-"; with[name] == "" {
				return body, fmt.Errorf("%w: %s is empty", ErrBadQuery, name)
			}
		}
	}
	target := g.base.JoinPath(segments...)
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return body, err
	}
	request.Header.Set("Authorization", "Bearer "+g.token)
	response, err := g.http.Do(request)
	if err != nil {
		return body, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", ErrUnavailable, err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		refusal := &GatewayError{Status: response.StatusCode}
		_ = json.NewDecoder(response.Body).Decode(refusal) // a proxy's page leaves only the status
		return body, refusal
	}
	if err := json.NewDecoder(response.Body).Decode(&body); err != nil {
		return *new(T), fmt.Errorf("satchel: reading the gateway's answer: %w", err)
	}
	if page, ok := any(&body).(interface{ date(http.Header) }); ok {
		page.date(response.Header)
	}
	return body, nil
}

// List is a listing that has not been read yet.
type List[T any] struct {
	gateway *Gateway
	route   string
	with    parameters
}

// Paging selects a page. The zero value is the first, of the route's default size.
type Paging struct {
	Limit int
	// Cursor is the Next of the page before, from the same listing.
	Cursor string
}

// Page is part of a [List]. It may be short without being the last: only an empty Next marks that.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty"`
	// A page of a view lacks Behind events, and has every one before AsOf. Both are zero on a page of the state.
	Behind int64     `json:"-"`
	AsOf   time.Time `json:"-"`
}

func (p *Page[T]) date(header http.Header) {
	p.Behind, _ = strconv.ParseInt(header.Get("Satchel-View-Behind"), 10, 64)
	p.AsOf, _ = time.Parse(time.RFC3339, header.Get("Satchel-View-As-Of"))
}

// Page reads one page.
func (l List[T]) Page(ctx context.Context, paging Paging) (Page[T], error) {
	with := parameters{"limit": optional(paging.Limit), "cursor": paging.Cursor}
	maps.Copy(with, l.with)
	return get[Page[T]](ctx, l.gateway, l.route, with)
}

// All yields every item, and reads each page when it is reached. An error ends it.
func (l List[T]) All(ctx context.Context) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor := ""; ; {
			page, err := l.Page(ctx, Paging{Cursor: cursor})
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if cursor = page.Next; cursor == "" {
				return
			}
		}
	}
}
