// Package client calls a preemptd service, for schedulers, apps and operators.
//
// A call that fails in a way that may pass (a broken connection, a timeout, or
// the status 429, 502, 503 or 504) is tried again, if doing it twice is harmless.
// A refusal is an [*Error]. The JSON types are in package wire.
package client

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
)

// The defaults of [WithAttempts] and [WithAttemptTimeout].
const (
	DefaultAttempts       = 4
	DefaultAttemptTimeout = time.Minute
)

// Client is safe for use by many goroutines.
type Client struct {
	base           string
	token          string
	http           http.Client
	attempts       int
	attemptTimeout time.Duration
}

// Option changes how a [Client] calls the service.
type Option func(*Client)

// WithToken sends a bearer token. White space around it, such as the newline
// that ends a file, is dropped. An empty token is not sent.
func WithToken(token string) Option {
	return func(c *Client) { c.token = strings.TrimSpace(token) }
}

// WithHTTPClient sends requests through a copy of httpClient, for example one
// that trusts a private certificate authority. Redirects are never followed.
func WithHTTPClient(httpClient *http.Client) Option {
	return func(c *Client) { c.http = *httpClient }
}

// WithAttempts sets how often a call is tried in all. 1 turns retries off.
func WithAttempts(attempts int) Option {
	return func(c *Client) { c.attempts = attempts }
}

// WithAttemptTimeout bounds each attempt, so that a frozen replica costs one
// attempt and not the whole call. The call's context bounds them all together.
func WithAttemptTimeout(timeout time.Duration) Option {
	return func(c *Client) { c.attemptTimeout = timeout }
}

// New returns a client of the service at baseURL, such as "http://127.0.0.1:8080".
// The URL may end in a path prefix. New makes no request.
func New(baseURL string, options ...Option) (*Client, error) {
	base, err := url.Parse(strings.TrimSpace(baseURL))
	// These messages leave the URL out: it may hold a password.
	switch {
	case err != nil, base.Scheme != "http" && base.Scheme != "https", base.Hostname() == "":
		return nil, errors.New("the service's URL must look like http://127.0.0.1:8080 or https://HOST")
	case base.User != nil, base.RawQuery != "", base.ForceQuery, base.Fragment != "":
		return nil, errors.New("the service's URL must have no user, query or fragment; give a token separately")
	}
	c := &Client{
		base:           strings.TrimRight(base.String(), "/"),
		attempts:       DefaultAttempts,
		attemptTimeout: DefaultAttemptTimeout,
	}
	for _, option := range options {
		option(c)
	}
	switch {
	case c.attempts < 1:
		return nil, fmt.Errorf("a call needs at least 1 attempt, not %d", c.attempts)
	case c.attemptTimeout <= 0:
		return nil, fmt.Errorf("an attempt needs a timeout above 0, not %s", c.attemptTimeout)
	case strings.ContainsFunc(c.token, unicode.IsControl):
		return nil, errors.New("the token holds a line break or another control character")
	}
	// The service never redirects. Following a proxy that does would turn a
	// POST into a GET, and a login page into success.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}
