// Package compat holds today's code to the data that earlier releases left with their users.
// Nothing in testdata is ever written again: first-release.sql.gz is a dump of 223 decisions in
// 140 clusters, which that release's program made.
package compat
