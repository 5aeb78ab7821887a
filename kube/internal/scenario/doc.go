// Package scenario tests the bridge's process against a real etcd,
// kube-apiserver, kube-scheduler, controller manager and preemptd service.
// The tests need the build tag "kube"; scripts/test-kube runs them.
package scenario
