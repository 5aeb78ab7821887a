// Package compat holds today's code to what the first release left with its users.
// Nothing in testdata is ever written again:
//
//   - first-release.sql.gz is a dump of 223 decisions in 140 clusters, which that release's program made.
//   - program was built on that release's client and wire, and output.txt is what it printed there.
package compat
