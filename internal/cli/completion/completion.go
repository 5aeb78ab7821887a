// Package completion lets a program complete its own commands and flags, for the scripts in deploy/packages/completions.
package completion

import (
	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

// Option makes a program that a shell runs with COMP_LINE set print the words that may follow, and exit.
var Option = kong.PostBuild(func(parser *kong.Kong) error {
	kongplete.Complete(parser)
	return nil
})
