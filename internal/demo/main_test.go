package demo_test

import (
	"os"
	"testing"

	"crowdpick/internal/cli"
	"crowdpick/internal/testenv"
)

// TestMain lets the test binary be crowdpick when the simulated cluster runs it as a job, or a test on a terminal.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && (os.Args[1] == "execute" || os.Args[1] == "demo") {
		os.Exit(cli.Main())
	}
	testenv.Main(m)
}
