package app_test

import (
	"testing"

	"github.com/preemptd/preemptd/internal/event"
	"github.com/preemptd/preemptd/internal/event/app"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/testing/script"
)

func TestAnAppIsAskedWhatItsOnPreemptSays(t *testing.T) {
	for _, test := range []struct {
		onPreempt string
		fungible  bool
		want      string
	}{
		{"noop", false, ""},
		{"kill", false, "release plain"},
		{"checkpoint", false, ""},
		{"checkpoint", true, "checkpoint saver"},
	} {
		v := script.View(t, `
			queue q gpu:0
			node n gpu:8
			app job queue=q onPreempt=`+test.onPreempt+`
			run n plain@-1m gpu:4
			run n saver@-1h gpu:4 checkpointable`, nil)
		plain := script.Container(t, v, "plain")
		selection := &selector.Selection{Victims: []*selector.Victim{{Choice: plan.Choice{Container: plain}}}}
		messages, _ := app.Messages(v, selection, []event.Warning{{Container: plain, Deadline: v.Now, Fungible: test.fungible}})
		var got string
		for _, a := range messages[0].Actions {
			got += string(a.Action) + " " + a.Container
		}
		if got != test.want {
			t.Errorf("%s, fungible %t: got %q, want %q", test.onPreempt, test.fungible, got, test.want)
		}
	}
}
