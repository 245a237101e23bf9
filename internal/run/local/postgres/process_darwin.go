package postgres

import (
	"context"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const nobodyID = 1<<32 - 2

// macOS has no user namespaces, no paths through a descriptor and no
// parent-death signal: the next start stops a server that was left behind.

func mapRoot(*syscall.SysProcAttr)        {}
func canMapRoot(context.Context) bool     { return false }
func inheritedDirPath(dir string) string  { return dir }
func stopWithParent(*syscall.SysProcAttr) {}

// isPostmaster reports whether the pid is still that of the PostgreSQL that wrote the status.
func isPostmaster(old status, _ string) bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", old.pid)
	if err != nil || unix.ByteSliceToString(info.Proc.P_comm[:]) != "postgres" {
		return false
	}
	// A process that took over the pid began after the status was written.
	return !time.Unix(info.Proc.P_starttime.Sec, 0).After(old.started)
}
