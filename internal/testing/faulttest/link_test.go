package faulttest

import (
	"bytes"
	"net"
	"regexp"
	"sync"
	"testing"
	"time"
)

// link carries one replica's connections to Postgres. It lets a fault strike at a
// chosen point of a transaction, which a timer would almost never hit.
type link struct {
	listener net.Listener
	socket   string

	mu          sync.Mutex
	connections map[net.Conn]bool
	trap        *trap
	// commitName is that of the prepared COMMIT, which is the same on every connection.
	commitName []byte
}

// trap strikes when its point is about to cross the link.
type trap struct {
	point  point
	strike func()
	sprung chan struct{}
}

type point string

const (
	inTransaction point = "in a transaction"
	beforeCommit  point = "just before a commit"
	afterCommit   point = "just after a commit"
)

// These match messages of Postgres's protocol: Parse, Query, CommandComplete and ReadyForQuery.
var (
	preparesCommit = regexp.MustCompile(`P\x00\x00\x00(?s:.)(\w+\x00)(?i:commit)\x00`)
	plainCommit    = regexp.MustCompile(`Q\x00\x00\x00\x0b(?i:commit)\x00`)
	committed      = []byte("C\x00\x00\x00\x0bCOMMIT\x00")
	readyInside    = []byte("Z\x00\x00\x00\x05T")
)

// earlyReplyWindow lets a reply that does not wait for its commit get out first.
const earlyReplyWindow = 100 * time.Millisecond

func newLink(t *testing.T, socket string) *link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &link{listener: listener, socket: socket, connections: map[net.Conn]bool{}}
	t.Cleanup(func() {
		_ = listener.Close()
		l.cut()
	})
	go l.accept()
	return l
}

func (l *link) accept() {
	for {
		replica, err := l.listener.Accept()
		if err != nil {
			return
		}
		postgres, err := net.Dial("unix", l.socket)
		if err != nil {
			_ = replica.Close()
			continue
		}
		l.mu.Lock()
		l.connections[replica], l.connections[postgres] = true, true
		l.mu.Unlock()
		go l.carry(replica, postgres, true)
		go l.carry(postgres, replica, false)
	}
}

func (l *link) carry(from, to net.Conn, toPostgres bool) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if sprung := l.spring(toPostgres, buffer[:n]); sprung != nil {
			time.Sleep(earlyReplyWindow)
			sprung.strike()
			close(sprung.sprung)
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (l *link) spring(toPostgres bool, data []byte) *trap {
	l.mu.Lock()
	defer l.mu.Unlock()
	armed := l.trap
	if reached := l.pointOf(toPostgres, data); armed == nil || armed.point != reached {
		return nil
	}
	l.trap = nil
	return armed
}

func (l *link) pointOf(toPostgres bool, data []byte) point {
	if !toPostgres {
		if bytes.Contains(data, committed) {
			return afterCommit
		} else if bytes.HasSuffix(data, readyInside) {
			return inTransaction
		}
	} else if prepared := preparesCommit.FindSubmatch(data); prepared != nil {
		l.commitName = bytes.Clone(prepared[1])
	} else if plainCommit.Match(data) || l.commitName != nil && bytes.Contains(data, l.commitName) {
		return beforeCommit
	}
	return ""
}

// arm returns a channel that is closed once strike has run.
func (l *link) arm(at point, strike func()) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trap = &trap{point: at, strike: strike, sprung: make(chan struct{})}
	return l.trap.sprung
}

// cut drops every connection, and whatever was on its way.
func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for connection := range l.connections {
		_ = connection.Close()
	}
	clear(l.connections)
}
