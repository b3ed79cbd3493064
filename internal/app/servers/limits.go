package servers

import "syscall"

// shareFileLimit lets children inherit the limit on open files that Go raised for this process:
// mongod keeps a file open for each collection and index. Go hides it until it is set explicitly.
func shareFileLimit() error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	return syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
}
