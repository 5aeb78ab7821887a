package client

import (
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// maxProblemBytes is far more than the longest list of faults that the service sends.
const maxProblemBytes = 1 << 20

// Error is a reply whose status is not a success. Find it with [errors.As].
//
// Status is always set. Type is empty when the body was not a problem document,
// which means that something other than preemptd answered.
type Error struct {
	wire.Problem
	// RetryAfter is how long the service asked the caller to wait, or 0.
	RetryAfter time.Duration
}

// Error gives the status and the cause, and then a line for each fault that the cause does not state.
func (e *Error) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d %s", e.Status, e.Title)
	if e.Detail != "" {
		text.WriteString(": " + e.Detail)
	}
	for _, fault := range e.Errors {
		if len(e.Errors) == 1 && strings.Contains(e.Detail, fault.Pointer) && strings.Contains(e.Detail, fault.Detail) {
			break
		}
		fmt.Fprintf(&text, "\n  %s: %s", fault.Pointer, fault.Detail)
	}
	return text.String()
}

// Temporary reports whether the same request may succeed later.
func (e *Error) Temporary() bool {
	switch e.Status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

func readError(reply *http.Response) *Error {
	refusal := &Error{RetryAfter: retryAfter(reply.Header.Get("Retry-After"))}
	mediaType, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	if mediaType != "application/problem+json" ||
		json.NewDecoder(io.LimitReader(reply.Body, maxProblemBytes)).Decode(&refusal.Problem) != nil {
		refusal.Problem = wire.Problem{Detail: "this reply is not preemptd's; check the URL and any proxy"}
	}
	refusal.Status = reply.StatusCode
	if refusal.Title == "" {
		refusal.Title = http.StatusText(reply.StatusCode)
	}
	return refusal
}

// retryAfter reads either form of the header: seconds, or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(0, time.Until(date))
	}
	return 0
}
