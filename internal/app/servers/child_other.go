//go:build !linux

package servers

import "syscall"

// childAttributes leaves a child in its parent's group: only Linux can end it with its parent.
func (p *Process) childAttributes() (*syscall.SysProcAttr, error) {
	return &syscall.SysProcAttr{Credential: p.user}, nil
}
