// Package version says which build this is.
package version

import "runtime/debug"

// release is set by the linker, in scripts/dist and the Dockerfile.
var release string

// String is the release, or else the module's version as the Go tool recorded it.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
