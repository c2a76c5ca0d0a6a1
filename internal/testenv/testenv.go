// Package testenv starts private, real servers for tests and benchmarks, each in a folder of its own on a free
// loopback port.
package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// requireServersEnv, set to 1, turns the skip for a missing server into a failure.
const requireServersEnv = "CROWDPICK_TEST_REQUIRE_SERVERS"

// errUnavailable marks a server that this machine cannot run, as opposed to one that failed.
var errUnavailable = errors.New("server unavailable")

// Main is the body of a TestMain: it runs the tests, stops the shared servers and exits.
func Main(m *testing.M) {
	code := m.Run()
	StopServers()
	os.Exit(code)
}

// StopServers stops the servers that the tests of this binary share, and deletes their data.
func StopServers() { sharedMySQL.stop() }

// requireStarted ends the test if a server did not start.
func requireStarted(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, errUnavailable) && os.Getenv(requireServersEnv) != "1" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

// findProgram also looks in /usr/sbin, which is not on an ordinary user's PATH.
func findProgram(name, debianPackage string) (string, error) {
	for _, candidate := range []string{name, filepath.Join("/usr/sbin", name)} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: %s is not installed; install it (on Debian: apt-get install %s)", errUnavailable, name, debianPackage)
}
