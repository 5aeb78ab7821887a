package faulttest

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	st "github.com/preemptd/preemptd/internal/testing/servicetest"
)

// stall opens requests to a replica that state a length, send part and read nothing, until hangUp is called.
func (t *trial) stall(victim *replica, count int, path string, length int, part []byte) (hangUp func()) {
	var conns []net.Conn
	var senders sync.WaitGroup
	for range count {
		conn, err := net.Dial("tcp", victim.address)
		if err != nil {
			t.Fatal(err)
		}
		conns = append(conns, conn)
		_ = conn.(*net.TCPConn).SetReadBuffer(4 << 10)
		senders.Go(func() {
			_, _ = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", path, length, part)
		})
	}
	return func() {
		for _, conn := range conns {
			_ = conn.Close()
		}
		senders.Wait()
	}
}

// playBeside sends rounds to the victim alone for a while. None may be turned away for want of room.
// How soon they are answered is for BenchmarkStarvation to say.
func (t *trial) playBeside(victim *replica) {
	t.network.meddle = func(ctx context.Context, sent message) (*http.Response, error) {
		// The scheduler's patience is as long as the service's, and must not hide its refusal.
		reply, err := t.network.send(context.WithoutCancel(ctx), victim, sent)
		if err == nil && reply.StatusCode == http.StatusTooManyRequests {
			t.witnessed.add(neverStarved, "round %d got %s", t.rounds, reply.Status)
		}
		return reply, err
	}
	for range 8 {
		time.Sleep(100 * time.Millisecond)
		t.round(t.impatient)
	}
}

// stallUploads has enough of the largest size, and then of a small one, to fill the replica.
func (t *trial) stallUploads() {
	const small = maxBody / 64
	victim := t.anyReplica()
	defer t.stall(victim, 3, "/decide", maxBody, []byte("{"))()
	defer t.stall(victim, 3*maxBody/small, "/decide", small, bytes.Repeat([]byte(" "), small-1))()
	// These take what the others have left.
	defer t.stall(victim, 16, "/decide", 2<<10, nil)()
	t.playBeside(victim)
}

// crowded has a reply that is larger than a socket's buffers. Four of it fill a replica.
func (t *trial) crowded() []byte {
	body := st.JSON(t, st.Crowded("crowded", 0, 8_000))
	return append(body, bytes.Repeat([]byte(" "), max(0, maxBody/2-len(body)))...)
}

func (t *trial) stallDownloads() {
	victim, body := t.anyReplica(), t.crowded()
	defer t.stall(victim, 4, "/decide?dryRun=true", len(body), body)()
	defer t.stall(victim, 2, "/decide", len(body), body)()
	t.playBeside(victim)
}

func (t *trial) floodWithDryRuns() {
	victim, body := t.anyReplica(), t.crowded()
	flooding, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	for range 16 {
		callers.Go(func() {
			for flooding.Err() == nil {
				request, _ := http.NewRequestWithContext(flooding, http.MethodPost, victim.service().URL+"/decide?dryRun=true", bytes.NewReader(body))
				if reply, err := http.DefaultClient.Do(request); err == nil {
					_ = reply.Body.Close()
				}
			}
		})
	}
	t.playBeside(victim)
}
