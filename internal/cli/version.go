package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by .ci/release.
var release string

type version string

// build says which crowdpick this is.
type build struct {
	Version  version `json:"version"`
	Go       string  `json:"go"`
	Platform string  `json:"platform"`
}

func currentBuild() build {
	stamped := version("(devel)")
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = cmp.Or(version(info.Main.Version), stamped)
	}
	return build{cmp.Or(version(release), stamped), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
}

func versionCommand() *cobra.Command {
	var out printer
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Show which crowdpick this is",
		Example: "  crowdpick version --json",
		Args:    takes(),
		RunE: func(*cobra.Command, []string) error {
			this := currentBuild()
			return out.print(this, line("crowdpick %s, %s, %s", this.Version, this.Go, this.Platform))
		},
	}
	cmd.Flags().BoolVar(&out.json, "json", false, "print it as JSON")
	return cmd
}
