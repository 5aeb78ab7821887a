package controller

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

// plainReasons say what each of the service's reasons means to a pod's owner.
var plainReasons = map[wire.Reason]string{
	wire.Blocked:        "Something other than room keeps this pod from starting.",
	wire.NeverFits:      "No node that this pod may use is large enough for it.",
	wire.OverMax:        "This pod would take its queue past its limit, so it waits for other pods of the queue to end.",
	wire.OverCap:        "A ResourceQuota of this namespace leaves too little for the rest of this job's pods.",
	wire.OverShare:      "This pod is beyond its queue's share, so it waits for idle room.",
	wire.InBackoff:      "Room was made for this pod or its siblings and they did not start there, so no more is made for a while.",
	wire.NotPreempting:  "There is no free room for this pod, and no other pod is being preempted for it at present.",
	wire.GangIncomplete: "The pods of this job start together, and not all of them can yet.",
	wire.RoundLimit:     "Many pods are being preempted already, so this pod waits its turn.",
	wire.OverBudget:     "A PodDisruptionBudget guards the pods that could make room for this one.",
	wire.MinRuntime:     "The pods that could make room for this one have only just started.",
	wire.NoRoom:         "There is no free room for this pod, and none can be made.",
}

// requestID is a digest, which means nothing to a reader.
var requestID = regexp.MustCompile(`\brequest [0-9a-f]{24}\b`)

// podTerms go by whole words, so that a name which only contains one is left alone.
var podTerms = strings.NewReplacer(
	" containers ", " pods ", " containers,", " pods,", " container ", " pod ", " this request ", " this pod ", " this request's ", " this pod's ",
	" this app ", " this job ", " this app's master", " this job's head", " the app ", " the job ",
	" partition, nodeSelector and nodes", " node selector, affinity, tolerations and volumes",
	", and this request may not stop other jobs (noPreempt)", "", " the snapshot does not show", " preemptd cannot see",
	"the policy's selectors take no room back for it", "it may not reclaim",
)

// inPodTerms rewrites one of the service's messages in the words of Kubernetes.
func inPodTerms(message string) string {
	return podTerms.Replace(" " + requestID.ReplaceAllString(message, "one of its pods"))[1:]
}

func whyPreempted(event wire.Event) string {
	if event.For == nil {
		return "Its room is needed: " + inPodTerms(event.Message)
	}
	reason := strings.ReplaceAll(event.Message, " for "+event.For.App+"/"+event.For.Request, "")
	return fmt.Sprintf("Its room is needed for %s, of queue %s: %s", event.For.App, event.For.Queue, inPodTerms(reason))
}

func whyUnserved(unserved wire.Unserved, demand *translate.Demand) string {
	message := cmp.Or(plainReasons[unserved.Reason], "This pod waits for room.")
	if demand.Advice != "" {
		// All of a gang may be past a max while its queue runs nothing, and then no pod's end would help.
		if unserved.Reason == wire.OverMax {
			message = "This pod's job would take its queue past its limit."
		}
		message += " " + demand.Advice
	}
	if demand.Obstacle != "" {
		message += " No pod is preempted for it, because " + demand.Obstacle + "."
	}
	if !unserved.Until.IsZero() {
		message += " That ends by " + clockTime(unserved.Until) + "."
	}
	return fmt.Sprintf("%s In detail (%s): %s", message, unserved.Reason, inPodTerms(unserved.Message))
}

func clockTime(at time.Time) string { return at.UTC().Format(time.RFC3339) }
