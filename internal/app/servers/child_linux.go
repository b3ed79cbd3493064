package servers

import "syscall"

// childAttributes keeps a terminal's Ctrl-C from a child, so that it is stopped in order, and ends
// the child with its parent.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
