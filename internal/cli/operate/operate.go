// Package operate is the operator's command line: history, why, replay, policy
// and report. It knows the service only through package client.
package operate

import (
	"bufio"
	"fmt"
	"os"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/text/moment"
	"github.com/preemptd/preemptd/internal/text/terminal"
)

// Commands are the operator's commands, for kong.
type Commands struct {
	Why     whyCommand      `cmd:"" help:"Say why a container or an app was preempted, or why it is still waiting."`
	History historyCommands `cmd:"" help:"List what has happened."`
	Replay  replayCommand   `cmd:"" help:"Decide a stored round again, as it was or under another policy."`
	Report  reportCommand   `cmd:"" help:"Sum up what preemption cost and gained, by queue."`
	Cost    costCommand     `cmd:"" help:"Say who lost how many GPU-hours and core-hours, and for whom."`
	Queues  queuesCommand   `cmd:"" help:"Show queues' usage, guarantees and hours below guarantee over a period."`
	Policy  policyCommands  `cmd:"" help:"Show or override a cluster's policy."`
	Cancel  cancelCommand   `cmd:"" help:"Cancel every warning, kill and claim that is open in a cluster."`
}

// operator is what every command has: its common flags, the service and the output.
type operator struct {
	URL     string `default:"http://127.0.0.1:8080" help:"The service's address."`
	Token   string `help:"A token, if the service has any. Prefer the variable: other users can see flags."`
	Cluster string `help:"The cluster. Leave it out for all, or if there is only one."`
	JSON    bool   `xor:"format" help:"Write JSON."`
	CSV     bool   `xor:"format" help:"Write CSV."`

	service *client.Client
	// teller is set by the commands that tell stories.
	teller *explain.Teller
	// out keeps its first error, which AfterRun returns.
	out *bufio.Writer
}

// AfterApply is called by kong once the flags are set.
func (o *operator) AfterApply() (err error) {
	o.out = bufio.NewWriter(os.Stdout)
	o.service, err = client.New(o.URL, client.WithToken(o.Token))
	return err
}

// AfterRun is called by kong even if the command failed.
func (o *operator) AfterRun() error { return o.out.Flush() }

func (o *operator) forPeople() bool { return !o.JSON && !o.CSV }

// say writes a line of results.
func (o *operator) say(format string, args ...any) {
	fmt.Fprintln(o.out, terminal.Safe(fmt.Sprintf(format, args...)))
}

// note writes a remark, after the results so far.
func (o *operator) note(format string, args ...any) {
	o.out.Flush()
	fmt.Fprintln(os.Stderr, terminal.Safe(fmt.Sprintf(format, args...)))
}

type periodFlags struct {
	operator
	Since momentFlag `placeholder:"WHEN" help:"From this time: 2h or 30d ago, or \"2026-01-31 03:00\", which is local unless it has an offset."`
	Until momentFlag `placeholder:"WHEN" help:"Before this time."`
}

func (f *periodFlags) scope() client.Scope {
	return client.Scope{Cluster: f.Cluster, Since: client.Moment(f.Since), Until: client.Moment(f.Until)}
}

type momentFlag client.Moment

func (f *momentFlag) UnmarshalText(text []byte) error {
	parsed, err := moment.Parse(string(text), time.Local)
	switch {
	case parsed.Ago != nil:
		*f = momentFlag(client.Ago(*parsed.Ago))
	case parsed.At != nil:
		*f = momentFlag(client.At(*parsed.At))
	}
	return err
}
