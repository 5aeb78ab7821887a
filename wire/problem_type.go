package wire

// ProblemNoCheckpoint is the Problem.Type of the 404 that says a task has no
// checkpoint. Any other 404 means that the question never reached that route.
const ProblemNoCheckpoint = "urn:preemptd:no-checkpoint"
