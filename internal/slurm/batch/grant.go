// Package batch gives a batch script what "preemptd run" needs.
//
// Nothing but a plug-in can add to a job's environment, so the job asks the
// bridge. MUNGE, which Slurm uses already, proves who asks, and seals the reply
// so that only that user can read the token.
package batch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/translate"
)

// Path is where the bridge serves a Granter.
const Path = "/job"

const (
	maxMessageBytes = 16 << 10
	grantTimeout    = 20 * time.Second
	// parallelGrants bounds the commands that requests run at once, and waitingGrants those in line.
	parallelGrants = 4
	waitingGrants  = 1000
	// A user may start an array of userBurst tasks at once, and then userRate a second.
	userRate, userBurst = 20, 2000
	// A token lasts for the job's limit and tokenSlack, for limits can be raised.
	tokenSlack   = 7 * 24 * time.Hour
	longestToken = 400 * 24 * time.Hour
)

type question struct {
	Record int64  `json:"preemptdJob"`
	Node   string `json:"node"`
}

// grant has the values of the variables of "preemptd run".
type grant struct {
	URL, Token, Cluster, App, Container, Task string
}

// Munge runs MUNGE's commands.
type Munge struct {
	// Socket is munged's, or "" for its default.
	Socket string
}

func (m Munge) run(ctx context.Context, name string, input []byte, arguments ...string) ([]byte, error) {
	if m.Socket != "" {
		arguments = append(arguments, "--socket="+m.Socket)
	}
	process := exec.CommandContext(ctx, name, arguments...)
	var complaint bytes.Buffer
	process.Stdin, process.Stderr = bytes.NewReader(input), &complaint
	out, err := process.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", name, err, bytes.TrimSpace(complaint.Bytes()))
	}
	return out, nil
}

func (m Munge) seal(ctx context.Context, message any, arguments ...string) ([]byte, error) {
	payload, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	return m.run(ctx, "munge", payload, arguments...)
}

// open returns the user who sealed a message.
func (m Munge) open(ctx context.Context, sealed []byte, message any) (uid int64, err error) {
	out, err := m.run(ctx, "unmunge", sealed, "--numeric", "--keys=UID")
	if err != nil {
		return 0, err
	}
	header, payload, _ := bytes.Cut(out, []byte("\n"))
	if uid, err = strconv.ParseInt(strings.TrimSpace(strings.TrimPrefix(string(header), "UID:")), 10, 64); err != nil {
		return 0, fmt.Errorf("unmunge printed %q", header)
	}
	return uid, json.Unmarshal(payload, message)
}

// Granter is the bridge's side. It gives the owner of a running job a token for that job alone.
type Granter struct {
	Munge   Munge
	Service *client.Client
	// URL is the service's address as the nodes see it.
	URL, Cluster string
	Log          *slog.Logger

	once             sync.Once
	working, waiting chan struct{}
	limiters         sync.Map
}

var errBusy = errors.New("too many requests; try again")

func (g *Granter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), grantTimeout)
	defer cancel()
	sealed, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessageBytes))
	status := http.StatusBadRequest
	if err == nil {
		sealed, status, err = g.inTurn(ctx, sealed)
	}
	if err != nil {
		if status >= http.StatusInternalServerError {
			g.Log.Error("a job got no token", "error", err)
		}
		http.Error(w, err.Error(), status)
		return
	}
	_, _ = w.Write(sealed)
}

func (g *Granter) inTurn(ctx context.Context, sealed []byte) ([]byte, int, error) {
	g.once.Do(func() { g.working, g.waiting = make(chan struct{}, parallelGrants), make(chan struct{}, waitingGrants) })
	select {
	case g.waiting <- struct{}{}:
		defer func() { <-g.waiting }()
	default:
		return nil, http.StatusTooManyRequests, errBusy
	}
	select {
	case g.working <- struct{}{}:
		defer func() { <-g.working }()
		return g.answer(ctx, sealed)
	case <-ctx.Done():
		return nil, http.StatusTooManyRequests, errBusy
	}
}

func (g *Granter) answer(ctx context.Context, sealed []byte) ([]byte, int, error) {
	var asked question
	uid, err := g.Munge.open(ctx, sealed, &asked)
	if err != nil {
		return nil, http.StatusUnauthorized, fmt.Errorf("the credential is not accepted: %w", err)
	}
	if limiter, _ := g.limiters.LoadOrStore(uid, rate.NewLimiter(userRate, userBurst)); !limiter.(*rate.Limiter).Allow() {
		return nil, http.StatusTooManyRequests, errBusy
	}
	if asked.Record <= 0 || asked.Record >= 1<<31 {
		return nil, http.StatusBadRequest, fmt.Errorf("%d is not a job's id", asked.Record)
	}
	jobs, err := command.Glance(ctx, asked.Record)
	if err != nil {
		return nil, http.StatusServiceUnavailable, err
	}
	job := jobs[asked.Record]
	if job == nil || job.UID != uid || !job.Running() {
		return nil, http.StatusForbidden, fmt.Errorf("the user %d has no running job %d", uid, asked.Record)
	}
	if err := g.forgetNamesake(ctx, job); err != nil {
		return nil, http.StatusServiceUnavailable, fmt.Errorf("ask the service for the checkpoint of an earlier job with this id: %w", err)
	}
	lasts := longestToken
	if job.Ends != 0 {
		lasts = min(max(0, time.Until(job.Ends.Time()))+tokenSlack, longestToken)
	}
	issued, err := g.Service.App(g.Cluster, job.ID()).IssueToken(ctx, lasts.Round(time.Second))
	if err != nil {
		return nil, http.StatusServiceUnavailable, fmt.Errorf("ask the service for a token: %w", err)
	}
	sealed, err = g.Munge.seal(ctx, grant{
		URL: g.URL, Token: issued.Token, Cluster: g.Cluster,
		App: job.ID(), Container: translate.ContainerID(job, asked.Node), Task: translate.Task(job),
	}, "--restrict-uid="+strconv.FormatInt(uid, 10))
	return sealed, http.StatusServiceUnavailable, err
}

// forgetNamesake drops a checkpoint that is older than the job, for job ids come round again.
// Only a first run can tell, since a requeue counts as a new submission.
func (g *Granter) forgetNamesake(ctx context.Context, job *command.Job) error {
	if job.Restarts > 0 {
		return nil
	}
	app := g.Service.App(g.Cluster, job.ID())
	record, err := app.Checkpoint(ctx, translate.Task(job))
	if errors.Is(err, client.ErrNoCheckpoint) {
		return nil
	} else if err != nil || record.RecordedAt.After(job.Submitted.Time()) {
		return err
	}
	return app.ForgetCheckpoint(ctx, translate.Task(job))
}
