// Package version says which build this is.
package version

import "runtime/debug"

// String is the module's version as the Go tool recorded it.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
