package postgres

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// account is who PostgreSQL runs as. It refuses to run as root.
type account int

const (
	// ownAccount is the ordinary user who started us.
	ownAccount account = iota
	// mappedRoot is root under another id in a user namespace. It reaches root's private files.
	mappedRoot
	// nobody is the unprivileged account, for root where namespaces are not allowed.
	nobody
)

// chooseAccount is a variable so that tests can force the nobody account.
var chooseAccount = func(ctx context.Context) account {
	if os.Geteuid() != 0 {
		return ownAccount
	}
	if canMapRoot(ctx) {
		return mappedRoot
	}
	return nobody
}

// command prepares a program to run as the account, untouched by the user's PG*
// variables and locale, and out of reach of the terminal's Ctrl-C: we stop the
// database ourselves, after its clients.
func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	switch a {
	case ownAccount:
	case mappedRoot:
		mapRoot(cmd.SysProcAttr)
	case nobody:
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobodyID, Gid: nobodyID}
	}
	return cmd
}

// cacheDir is where programs that the account can run are installed.
func (a account) cacheDir() (string, error) {
	if a == nobody {
		return "/var/cache/fleetline", nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a place to install PostgreSQL: %w", err)
	}
	return filepath.Join(dir, "fleetline"), nil
}

// own makes the account the owner of dir. It runs at every start, since root may get
// mappedRoot one time and nobody the next.
func (a account) own(dir string) error {
	if a == ownAccount {
		return nil
	}
	id := 0
	if a == nobody {
		id = nobodyID
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return root.Lchown(name, id, id)
	})
}

// clusterCommand is one of PostgreSQL's programs, about to work on the cluster.
type clusterCommand struct {
	*exec.Cmd
	dir     *os.File
	dirPath string
}

// command prepares a program that inherits the running lock. The caller releases it once started.
func (c *cluster) command(ctx context.Context, program string, running *os.File) (*clusterCommand, error) {
	if err := c.account.own(c.dir); err != nil {
		return nil, fmt.Errorf("hand %s to the database's account: %w", c.dir, err)
	}
	dir, err := os.Open(c.dir)
	if err != nil {
		return nil, err
	}
	cmd := c.account.command(ctx, c.programs.path(program))
	cmd.ExtraFiles = []*os.File{dir, running}
	return &clusterCommand{Cmd: cmd, dir: dir, dirPath: inheritedDirPath(c.dir)}, nil
}

// path names a file of the cluster as the program will see it.
func (c *clusterCommand) path(name string) string {
	return filepath.Join(c.dirPath, name)
}

func (c *clusterCommand) release() {
	_ = c.dir.Close() // opened for reading only
}
