// Package faulttest holds one test: two real service processes on one real
// Postgres serve a pretend scheduler while seeded faults strike them, and a checker
// then compares the stored history with what the scheduler heard.
//
// The default is a short form, with each kind of fault once. The long form has
// 2,000 rounds or more with 50 faults, or as many as -faults says. It also builds the
// service with planted bugs, to
// show that the checker finds them:
//
//	go test ./internal/testing/faulttest -v -long [-seed N] [-faults N]
//
// The seed fixes the workload's and the faults' random choices. Timing is the
// machine's, so two runs with one seed can still differ.
package faulttest
