// Package freeze saves a running command with CRIU and restores it, as an ordinary user on Linux.
//
// CRIU needs capabilities, and the same process ids and clocks at a restore, so the command runs
// in namespaces of its own. This program makes them by starting itself again, in stages:
//
//	Sandbox      outside: the streams, and the images in a Folder
//	  clock      makes a time namespace, in which the clocks go on from the image's
//	    keeper   the first process of a PID namespace: runs CRIU, and answers the Sandbox
//	      entry  drops the capabilities and becomes the command
package freeze
