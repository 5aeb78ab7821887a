// Package scenario tests the Slurm bridge on a real controller and four nodes on
// loopback. Its tests have the build tag slurm; run them with "make test-slurm".
package scenario
