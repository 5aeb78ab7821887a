package simulate

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

const (
	// longRun is how long a run lasts before it gets a bar.
	longRun     = 2 * time.Second
	redrawEvery = 200 * time.Millisecond
	barSteps    = 1000
)

// showProgress draws a bar on out, if there is one, until stop erases it.
func showProgress(out io.Writer, done func() float64) (stop func()) {
	if out == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		select {
		case <-stopped:
			return
		case <-time.After(longRun):
		}
		bar := progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(out), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false), progressbar.OptionSetDescription("Simulating"), progressbar.OptionClearOnFinish())
		// A bar that cannot be drawn is no reason to stop the run.
		for {
			_ = bar.Set(int(done() * barSteps))
			select {
			case <-stopped:
				_ = bar.Finish()
				return
			case <-time.After(redrawEvery):
			}
		}
	})
	return func() {
		close(stopped)
		drawing.Wait()
	}
}
