// Package demo runs the service and feeds it from the simulator, in real time.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/cli/serve"
)

// Options configure the demo.
type Options struct {
	// Service has a data folder of the demo's own unless it names a database.
	Service serve.Options
	// Token is needed only once one has been made in the demo's database.
	Token string
	Seed  uint64
}

// Run serves and feeds until ctx ends. It tells out where to look.
func Run(ctx context.Context, options Options, out io.Writer) error {
	service := options.Service
	if service.Database.URL == "" && service.Database.Dir == "" {
		// Made-up rounds must not land in the audit trail that serve keeps.
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("%w, so give --data-dir", err)
		}
		service.Database.Dir = filepath.Join(cache, "preemptd-demo")
	}
	listening := make(chan string, 1)
	service.Listening = func(url string) { listening <- url }

	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return serve.Run(running, service) })
	group.Go(func() error {
		select {
		case <-running.Done():
			return nil
		case url := <-listening:
			fmt.Fprintf(out, "A simulated cluster %q is running, with its history in %s. Stop it with Ctrl-C.\n"+
				"Console: %s/ui/\nMetrics: %s/metrics\n", clusterName, service.Database, url, url)
			return explain(running, feed(running, url, options))
		}
	})
	return group.Wait()
}

func explain(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
	}
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		return fmt.Errorf("%w\nA token has been made in the demo's database, so give the demo an admin token with --token", err)
	}
	return err
}
