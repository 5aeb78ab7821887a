package wire

// PreemptionState is where a preemption stands.
type PreemptionState string

// The states of a preemption. Released means that it left before any kill.
const (
	PreemptionWarned    PreemptionState = "warned"
	PreemptionKilled    PreemptionState = "killed"
	PreemptionCancelled PreemptionState = "cancelled"
	PreemptionReleased  PreemptionState = "released"
)

// ClaimState is where a claim that had victims stands.
type ClaimState string

// The states of a claim. Met means that its app started a container on the node.
const (
	ClaimWaiting ClaimState = "waiting"
	ClaimReady   ClaimState = "ready"
	ClaimMet     ClaimState = "met"
	ClaimDropped ClaimState = "dropped"
)
