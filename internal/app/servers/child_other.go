//go:build !linux

package servers

import "syscall"

// childAttributes leaves a child in its parent's group: only Linux can end it with its parent.
func childAttributes() *syscall.SysProcAttr { return nil }
