package faulttest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/preemptd/preemptd/wire"
)

var errLost = errors.New("lost on the network")

// network lies between the scheduler's client and the replicas, which it uses in
// turn. It notes every reply, also those that the scheduler never gets.
type network struct {
	rig       *rig
	transport http.Transport
	turn      int
	// meddle, unless nil, takes the place of sending.
	meddle func(context.Context, message) (*http.Response, error)

	mu           sync.Mutex
	acknowledged []wire.Decision
	// surprises are replies that no fault excuses.
	surprises []string
}

// message is a request that can be sent any number of times, at any time.
type message struct {
	header http.Header
	body   []byte
}

func (n *network) RoundTrip(request *http.Request) (*http.Response, error) {
	defer request.Body.Close()
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	sent := message{header: request.Header, body: body}
	if n.meddle != nil {
		return n.meddle(request.Context(), sent)
	}
	return n.send(request.Context(), n.next(), sent)
}

func (n *network) next() *replica {
	n.turn++
	return n.rig.replicas[n.turn%len(n.rig.replicas)]
}

func (n *network) send(ctx context.Context, to *replica, sent message) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+to.address+"/decide", bytes.NewReader(sent.body))
	if err != nil {
		return nil, err
	}
	request.Header = sent.header.Clone()
	reply, err := n.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return nil, err
	}
	n.note(reply, body)
	whole := *reply
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

// sendAndLose delivers a request, and drops its reply.
func (n *network) sendAndLose(ctx context.Context, to *replica, sent message) {
	if reply, err := n.send(ctx, to, sent); err == nil {
		_ = reply.Body.Close()
	}
}

func (n *network) note(reply *http.Response, body []byte) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var decision wire.Decision
	switch status := reply.StatusCode; {
	case status == http.StatusOK && json.Unmarshal(body, &decision) == nil:
		n.acknowledged = append(n.acknowledged, decision)
	case status == http.StatusConflict:
	case (status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests) && reply.Header.Get("Retry-After") != "":
	default:
		n.surprises = append(n.surprises, fmt.Sprintf("%s: %s", reply.Status, body))
	}
}
