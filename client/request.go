package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
)

const (
	// compressFrom is the size of body from which compression pays.
	compressFrom = 4 << 10
	firstPause   = 200 * time.Millisecond
	longestPause = 5 * time.Second
	// longestRetryAfter is the most that a call waits because it was asked to.
	// Past it the caller gets the Error, and decides.
	longestRetryAfter = time.Minute
)

// compressor takes no memory until it is used, and only a wrong option could fail to make it.
var compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))

// call is one request to the service.
type call struct {
	method string
	// path is a list of segments, not yet escaped.
	path  []string
	query filters
	// body, unless nil, is sent as JSON.
	body any
	// into, unless nil, takes the reply's JSON; a *json.RawMessage keeps it as it is.
	into any
	// noContent accepts a 204 although into is set.
	noContent      bool
	idempotencyKey string
	// once is for a call that must not happen twice. It is tried again only after a 429.
	once bool
}

// do makes the call, with retries.
func (c *Client) do(ctx context.Context, call call) error {
	target, err := c.target(call)
	if err != nil {
		return err
	}
	body, header, err := c.encode(call)
	if err != nil {
		return fmt.Errorf("%s %s: %w", call.method, target, err)
	}
	pause := firstPause
	for attempt := 1; ; attempt++ {
		err := c.attempt(ctx, call, target, header, body)
		if err == nil {
			return nil
		}
		err = fmt.Errorf("%s %s: %w", call.method, target, err)
		asked, again := mayRetry(call, err)
		if !again || attempt == c.attempts || ctx.Err() != nil {
			return err
		}
		wait := max(asked, pause/2) + rand.N(pause/2)
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w after %w", ctx.Err(), err)
		case <-time.After(wait):
		}
		pause = min(2*pause, longestPause)
	}
}

// fetch makes the call and returns its reply.
func fetch[T any](ctx context.Context, c *Client, call call) (*T, error) {
	reply := new(T)
	call.into = reply
	if err := c.do(ctx, call); err != nil {
		return nil, err
	}
	return reply, nil
}

func (c *Client) target(call call) (string, error) {
	if slices.Contains(call.path, "") {
		return "", fmt.Errorf("%s /%s: an id is empty", call.method, strings.Join(call.path, "/"))
	}
	target := c.base
	for _, segment := range call.path {
		if segment == "." || segment == ".." {
			// Bare, these would be steps in the path and not ids.
			target += "/" + strings.Repeat("%2E", len(segment))
		} else {
			target += "/" + url.PathEscape(segment)
		}
	}
	query := url.Values{}
	for name, value := range call.query {
		if value := reflect.ValueOf(value); !value.IsZero() {
			query.Set(name, fmt.Sprint(reflect.Indirect(value).Interface()))
		}
	}
	return strings.TrimSuffix(target+"?"+query.Encode(), "?"), nil
}

func (c *Client) encode(call call) ([]byte, http.Header, error) {
	header := http.Header{"Accept": {"application/json, application/problem+json"}, "User-Agent": {"preemptd-client"}}
	if c.token != "" {
		header.Set("Authorization", "Bearer "+c.token)
	}
	if call.idempotencyKey != "" {
		header.Set("Idempotency-Key", call.idempotencyKey)
	}
	if call.method != http.MethodGet {
		header.Set("Content-Type", "application/json")
	}
	if call.body == nil {
		return nil, header, nil
	}
	body, err := json.Marshal(call.body)
	if err != nil || len(body) < compressFrom {
		return body, header, err
	}
	header.Set("Content-Encoding", "zstd")
	return compressor.EncodeAll(body, nil), header, nil
}

// errForeignReply marks a success that the service cannot have sent.
var errForeignReply = errors.New("this reply is not preemptd's; check the URL and any proxy")

func (c *Client) attempt(ctx context.Context, call call, target string, header http.Header, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, c.attemptTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, call.method, target, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header.Clone()
	reply, err := c.http.Do(request)
	if err != nil {
		// The *url.Error only adds the method and the URL, as do does.
		return errors.Unwrap(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode/100 != 2 {
		return readError(reply)
	}
	if reply.StatusCode == http.StatusNoContent && (call.into == nil || call.noContent) {
		return nil
	}
	// Read it all first, so that a reply cut short leaves nothing in call.into.
	answer, err := io.ReadAll(reply.Body)
	if err != nil {
		return fmt.Errorf("reading the reply: %w", err)
	}
	if err := json.Unmarshal(answer, cmp.Or[any](call.into, new(json.RawMessage))); err != nil {
		return fmt.Errorf("%w (%s: %w)", errForeignReply, reply.Status, err)
	}
	return nil
}

// mayRetry says whether to try again after err, and how long the service asked to wait.
func mayRetry(call call, err error) (time.Duration, bool) {
	refusal, refused := errors.AsType[*Error](err)
	switch {
	case !refused:
		return 0, !call.once && !errors.Is(err, errForeignReply)
	case call.once && refusal.Status != http.StatusTooManyRequests:
		return 0, false
	}
	return refusal.RetryAfter, refusal.Temporary() && refusal.RetryAfter <= longestRetryAfter
}
