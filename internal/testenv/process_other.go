//go:build !linux

package testenv

import "syscall"

// dieWithParent does nothing here: only Linux can tie a process to its parent.
func dieWithParent(*syscall.SysProcAttr) {}

func confinedTo(root string) *syscall.SysProcAttr { return &syscall.SysProcAttr{Chroot: root} }
