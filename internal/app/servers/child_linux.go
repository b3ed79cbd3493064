package servers

import (
	"cmp"
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"
)

// childAttributes keeps a terminal's Ctrl-C from a child, so that it is stopped in order, and ends
// the child with its parent. The calling thread must start the child, and do nothing else.
func (p *Process) childAttributes() (*syscall.SysProcAttr, error) {
	attributes := &syscall.SysProcAttr{Setpgid: true, Pdeathsig: cmp.Or(p.haltSignal, syscall.SIGKILL), Credential: p.user}
	if p.user == nil {
		return attributes, nil
	}
	// The child's program and data may lie under a folder that only root can enter, so it keeps
	// root's access to files. Without this bit, access(2) would overlook that.
	const noSetuidFixup = 1 << 2
	if err := unix.Prctl(unix.PR_SET_SECUREBITS, noSetuidFixup, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("root lacks CAP_SETPCAP here, so run as another user: %w", err)
	}
	attributes.AmbientCaps = []uintptr{unix.CAP_DAC_OVERRIDE}
	return attributes, nil
}
