package preempt

// DecideWith is Decide with other thresholds, and a view of each choice.
var DecideWith = decide
