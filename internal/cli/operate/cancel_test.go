package operate_test

import "testing"

func TestCancelIsOnTheRecord(t *testing.T) {
	s := start(t)
	s.decide(usual, 0)
	s.says(1, "cancel --cluster prdo", `no cluster named "prdo"`)
	s.says(0, "cancel --reason drill", "Cancelled 1 warning, 0 kills and 1 claim in prod.", "observeOnly=true")
	s.says(0, "cancel --csv", "warnings,kills,claims 0,0,0")
	s.says(0, "policy log", "cancelled 1 warning, 0 kills and 1 claim: drill")
	s.says(0, "why c2", "cancelled all that was open in the cluster: drill")
}
