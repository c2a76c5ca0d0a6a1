package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/health"
	"crowdpick/pipeline/load"
)

// diagnosis is what doctor prints as JSON.
type diagnosis struct {
	OK     bool          `json:"ok"`
	Checks []model.Check `json:"checks"`
}

func doctorCommand() *cobra.Command {
	var path string
	var out printer
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the config and try everything that it names",
		Long: `It tries each database, source, FTP server, flow and channel, and needs no running server. A warning does not
fail it. --json prints {"ok": true, "checks": [{"name", "state", "message", "at"}]}, where state is ok,
warning or failed.`,
		Example: "  crowdpick doctor --config /etc/crowdpick/config.toml",
		Args:    takes(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return diagnose(cmd.Context(), path, out) },
	}
	configFlag(cmd.Flags(), &path)
	cmd.Flags().BoolVar(&out.json, "json", false, "print the checks as JSON")
	return cmd
}

func diagnose(ctx context.Context, path string, out printer) error {
	cfg, err := config.Load(path)
	if err == nil {
		err = load.Check(cfg)
	}
	checks := configChecks(path, err)
	if err == nil {
		checks = append(checks, health.Doctor(ctx, cfg)...)
	}
	failed := 0
	for _, check := range checks {
		if check.State == model.CheckFailed {
			failed++
		}
	}
	rows := tableOf(checks, []string{"STATE", "CHECK", "RESULT"}, func(check model.Check) []string {
		return []string{string(check.State), check.Name, check.Message}
	})
	if err := out.print(diagnosis{OK: failed == 0, Checks: checks}, rows); err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("%d of %d checks failed", failed, len(checks))
}

// configChecks gives one check for each problem that loading the config found, or one that passed.
func configChecks(path string, err error) (checks []model.Check) {
	if err == nil {
		return []model.Check{{Name: "config", State: model.CheckOK, Message: path, At: time.Now()}}
	}
	for problem := range strings.SplitSeq(err.Error(), "\n") {
		checks = append(checks, model.Check{Name: "config", State: model.CheckFailed, Message: problem, At: time.Now()})
	}
	return checks
}
