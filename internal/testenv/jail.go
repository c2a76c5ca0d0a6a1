package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// jailDir holds a confined program and its libraries, as that program sees it.
const jailDir = "/.jail"

// lddLine matches "NAME => PATH (ADDRESS)" for a library and "PATH (ADDRESS)" for the loader.
var lddLine = regexp.MustCompile(`(?m)^\s*(?:([^/\s]+) => )?(/\S+).* \(0x`)

// jail copies a program and its libraries under root, and gives a maker of commands that run it with root as "/".
func jail(root, program string) (func(args ...string) *exec.Cmd, error) {
	listing, err := exec.Command("ldd", program).Output()
	if err != nil {
		return nil, fmt.Errorf("%w: ldd cannot list the libraries of %s: %w", errUnavailable, program, err)
	}
	const loader = "loader"
	originals := map[string]string{filepath.Base(program): program}
	for _, line := range lddLine.FindAllStringSubmatch(string(listing), -1) {
		name, path := line[1], line[2]
		if name == "" {
			name = loader
		}
		originals[name] = path
	}
	if err := os.MkdirAll(filepath.Join(root, jailDir), 0o700); err != nil {
		return nil, err
	}
	for name, path := range originals {
		// Copied by another process: a child forked while we held the file open would make it "busy" to run.
		if output, err := exec.Command("cp", path, filepath.Join(root, jailDir, name)).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("cp: %w: %s", err, output)
		}
	}
	return func(args ...string) *exec.Cmd {
		load := []string{"--library-path", jailDir, filepath.Join(jailDir, filepath.Base(program))}
		cmd := exec.Command(filepath.Join(jailDir, loader), append(load, args...)...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, confinedTo(root)
		return cmd
	}, nil
}
