package controller

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/config"
)

// maxConfigBytes is far more than the most queues that a snapshot may have.
const maxConfigBytes = 16 << 20

// LoadConfig reads and checks a configuration, with no Slurm and no service.
func LoadConfig(path string, interval time.Duration) (*config.Config, error) {
	text, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	return parseConfig(path, text, interval)
}

func readConfig(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Mode()&0o002 != 0 {
		return nil, fmt.Errorf("%s: anyone may write this file, and so have any job requeued; run chmod o-w on it", path)
	}
	text, err := io.ReadAll(io.LimitReader(file, maxConfigBytes+1))
	if len(text) > maxConfigBytes {
		return nil, fmt.Errorf("%s: is past the limit of %d MB", path, maxConfigBytes>>20)
	}
	return text, err
}

func parseConfig(path string, text []byte, interval time.Duration) (*config.Config, error) {
	parsed, err := config.Parse(path, text)
	if err != nil {
		return nil, err
	}
	if err := bridge.CheckInterval(parsed.Policy, interval); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}

// configFile follows the file's edits. config is the last good one.
type configFile struct {
	Options
	valid  prometheus.Gauge
	config *config.Config
	// judged is the last text that was accepted or refused.
	judged []byte
}

// refresh returns each fault of the text once.
func (f *configFile) refresh() error {
	text, err := readConfig(f.ConfigFile)
	if err == nil && f.judged != nil && bytes.Equal(text, f.judged) {
		return nil
	}
	f.judged = text
	var parsed *config.Config
	if err == nil {
		parsed, err = parseConfig(f.ConfigFile, text, f.Interval)
	}
	if err != nil {
		f.valid.Set(0)
		return err
	}
	f.config = parsed
	f.valid.Set(1)
	f.Log.Info("the configuration is in force", "queues", len(parsed.Queues))
	return nil
}

type membership struct {
	groups []string
	found  bool
}

func (t *term) groupsOf(ctx context.Context, name string) ([]string, bool) {
	m, known := t.groups[name]
	if !known {
		groups, err := command.Groups(ctx, name)
		if err != nil {
			t.Log.Warn("a user's groups cannot be found, so those jobs are left alone", "user", name, "error", err)
		}
		m = membership{groups, err == nil}
		t.groups[name] = m
	}
	return m.groups, m.found
}

// awaitSilence returns true once no other bridge has spoken for the cluster for
// the takeover time, and false when ctx ends. If two then start together, the
// service refuses the one with the lower epoch, which comes back here.
//
// In its first wait a bridge that enforces does not give way to one that observes.
func awaitSilence(ctx context.Context, options Options, first bool) bool {
	for told := false; ctx.Err() == nil; {
		asking, cancel := context.WithTimeout(ctx, staleAfter)
		page, err := options.Service.Decisions(asking, client.DecisionQuery{ListQuery: client.ListQuery{
			Scope: client.Scope{Cluster: options.Cluster, Since: client.Ago(options.Takeover)}, Limit: 1,
		}})
		cancel()
		switch {
		case err != nil:
			options.Log.Error("cannot tell whether another bridge leads, so nothing is preempted", "error", err)
		case len(page.Items) == 0, first && options.Enforce && page.Items[0].ObserveOnly:
			return true
		case !told:
			told = true
			options.Log.Info("standing by until the cluster has had no decision for the takeover time", "takeover", options.Takeover.String())
		}
		select {
		case <-ctx.Done():
		case <-time.After(options.Interval):
		}
	}
	return false
}
