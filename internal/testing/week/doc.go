// Package week plays a simulated week through a real service, and holds every report to the simulator's own tally.
package week
