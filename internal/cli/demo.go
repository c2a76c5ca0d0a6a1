package cli

import (
	"context"
	"errors"
	"syscall"

	"github.com/spf13/cobra"

	"crowdpick/internal/config"
	"crowdpick/internal/demo"
	"crowdpick/internal/model"
	"crowdpick/tui"
)

func demoCommand() *cobra.Command {
	var options demo.Options
	var dsn, ftpURL string
	var language model.Language
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try crowdpick on made-up people, with nothing to set up",
		Long: `It starts a server with an embedded database, an embedded FTP server, a simulated cluster and sample rules,
and opens the console on it. A story of two minutes plays by itself; any key lets you explore. Without --dir,
nothing is left behind.`,
		Example: `  crowdpick demo
  crowdpick demo --headless --dir ./try
  crowdpick demo --mysql 'me:secret@tcp(127.0.0.1:3306)/' --ftp ftpes://me:secret@127.0.0.1/`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.MySQL, err = demo.ParseMySQL(dsn); err != nil {
				return misusef("--mysql: %w", err)
			}
			if options.FTP, err = config.ParseFTP(ftpURL); err != nil {
				return misusef("--ftp: %w", err)
			}
			if err := settleLanguage(&language); err != nil {
				return err
			}
			if !options.Headless && !canShowConsole() {
				return misusef("the console needs a terminal; without one, use --headless")
			}
			// SIGHUP is a lost SSH connection, after which the demo must still tidy up.
			ctx, stop := interruptible(cmd.Context(), syscall.SIGHUP)
			defer stop()
			running, err := demo.Start(ctx, options)
			if err != nil {
				return err
			}
			if options.Headless {
				return errors.Join(pickOnce(ctx, running), running.Close())
			}
			return errors.Join(showDemo(ctx, running, language), running.Close())
		},
	}
	addLanguageFlag(cmd, &language)
	flags := cmd.Flags()
	flags.StringVar(&options.Dir, "dir", "", "keep everything in `DIR`, and carry on from what is there")
	flags.BoolVar(&options.Headless, "headless", false, "run one pick, print its package as JSON and exit")
	flags.StringVar(&dsn, "mysql", "", "use the MySQL server of this `DSN`, in a schema of the demo's own")
	flags.StringVar(&ftpURL, "ftp", "", "use the server of this ftp://, ftps:// or ftpes:// `URL`, in a folder of the demo's own")
	return cmd
}

func pickOnce(ctx context.Context, running *demo.Demo) error {
	pkg, err := running.Generate(ctx)
	if err != nil {
		return err
	}
	return call{printer: printer{json: true}, api: running.Client()}.wait(ctx, pkg)
}

func showDemo(ctx context.Context, running *demo.Demo, language model.Language) error {
	err := tui.Run(ctx, running.Client(), tui.Options{DemoConfig: running.ConfigPath(), Tour: running.Tell(ctx), Language: language, EndsBySignal: true})
	if ctx.Err() != nil {
		return nil
	}
	return err
}
