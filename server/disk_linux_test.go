package server

import (
	"log"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
)

// smallDiskEnv names the folder over which a child mounts a small disk, in a mount namespace of its own.
const smallDiskEnv = "CROWDPICK_TEST_CHILD_SMALL_DISK"

func init() {
	if dir := os.Getenv(smallDiskEnv); dir != "" {
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=1m"); err != nil {
			log.Fatal(err)
		}
	}
}

func onSmallDisk(child *exec.Cmd, dir string) *exec.Cmd {
	child.Env = append(child.Environ(), smallDiskEnv+"="+dir)
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return child
}

func TestFullDiskFailsTheAttemptAndNotTheServer(t *testing.T) {
	t.Parallel()
	if output, err := onSmallDisk(exec.Command(must(os.Executable())(t), "-test.list=^$"), t.TempDir()).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a small disk (%v %s); allow user namespaces", err, output)
	}
	statements, _ := crowd(9, 1<<9)
	root, ftp := embeddedFTP(t, ftpd.Options{})
	path, cfg := writeConfig(t, onSQLite(t, append(statements, "UPDATE people SET city = hex(zeroblob(2000))")), ftp)
	check(t, os.Mkdir(cfg.Server.DataDir, 0o700))
	c, _ := startChild(t, onSmallDisk(childCommand(t, path), cfg.Server.DataDir))

	pkg := c.failed(c.generate(c.addRule(ruleWhere(`{"NotNull": {"city": true}}`, `"selectFields": ["city"]`)), "2 MB"), 1)
	contains(t, pkg.Remark, "spool.full: ", "no space left")
	equal(t, "files on the FTP server", filesIn(t, root), nil)
	equal(t, "a pick that fits", c.picked(c.generate(c.addRule(everyone), "small")).PeopleNumber, 1<<9)
	contains(t, c.get(model.RoleViewer, "/healthz"), "ok")
}
