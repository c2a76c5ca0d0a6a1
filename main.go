// Crowdpick turns selection rules into lists of people and delivers them.
package main

import (
	"os"

	"crowdpick/internal/cli"
)

func main() { os.Exit(cli.Main()) }
