// Package compat holds today's code to the data that earlier releases left with their users.
// Nothing in testdata is ever written again:
//
//   - first-release.sql.gz is a dump of 223 decisions in 140 clusters, which that release's program made.
//   - second-release.sql.gz is one of schema 5, with sums, queues over time, a shadow run and two Kubernetes clusters.
//   - second-release.json is what that release answered about it, but for two faults that are mended there: the clusters
//     plain and shadow, which have a resource named pods, count whole cores, and the queue late has its mean over its own time.
package compat
