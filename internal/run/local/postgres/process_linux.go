package postgres

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"
)

const nobodyID = 65534

func mapRoot(attr *syscall.SysProcAttr) {
	mapping := []syscall.SysProcIDMap{{ContainerID: nobodyID, HostID: 0, Size: 1}}
	attr.Cloneflags = syscall.CLONE_NEWUSER
	attr.UidMappings, attr.GidMappings = mapping, mapping
}

// canMapRoot tries it: container runtimes and kernels each have ways to forbid user namespaces.
func canMapRoot(ctx context.Context) bool {
	return mappedRoot.command(ctx, "/bin/sh", "-c", ":").Run() == nil
}

// inheritedDirPath reaches the directory through the first descriptor passed to
// the program, so it need not be allowed into the directories above, and neither
// the length of their names nor the characters in them matter.
func inheritedDirPath(string) string {
	return "/proc/self/fd/3"
}

// stopWithParent has the kernel shut PostgreSQL down if we are killed.
func stopWithParent(attr *syscall.SysProcAttr) {
	attr.Pdeathsig = fastShutdown
}

// isPostmaster reports whether the pid is still that of a PostgreSQL working in dataDir.
func isPostmaster(old status, dataDir string) bool {
	name, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", old.pid))
	if err != nil || strings.TrimSpace(string(name)) != "postgres" {
		return false
	}
	working, err := os.Stat(fmt.Sprintf("/proc/%d/cwd", old.pid))
	if err != nil {
		return false
	}
	data, err := os.Stat(dataDir)
	return err == nil && os.SameFile(working, data)
}
