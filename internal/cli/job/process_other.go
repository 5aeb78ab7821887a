//go:build !linux

package job

import "syscall"

func diesWithParent() *syscall.SysProcAttr { return nil }

func readTree(int) *member { return nil }
