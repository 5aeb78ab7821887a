//go:build !linux

package freeze

// RunStage has nothing to do where no command can be frozen.
func RunStage() {}
