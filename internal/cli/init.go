package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/spf13/cobra"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/setup"
)

type initFlags struct {
	path, mysql, sqlite, ftp string
	tables                   []string
	force                    bool
}

func initCommand() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a config for your own database, and check it",
		Long: `It asks for a MySQL server and an FTP server, lists the tables, proposes each one's key and its phone and
email fields, writes the config, and runs doctor. With --mysql or --sqlite it asks nothing, and takes what it
proposes.`,
		Example: `  crowdpick init
  crowdpick init --mysql env:CRM_DSN --ftp ftp://crowdpick:PASSWORD@127.0.0.1/packages --tables user_info,orders`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd.Context()) },
	}
	configFlag(cmd.Flags(), &flags.path)
	cmd.Flags().StringVar(&flags.mysql, "mysql", "", "the database's `DSN`: USER:PASSWORD@tcp(HOST:PORT)/SCHEMA, env:NAME or file:PATH")
	cmd.Flags().StringVar(&flags.sqlite, "sqlite", "", "a SQLite `FILE` in place of MySQL")
	cmd.Flags().StringVar(&flags.ftp, "ftp", "", "where package files go, as a `URL`: ftp://, ftps:// or ftpes://USER:PASSWORD@HOST:PORT/FOLDER (default: the data folder)")
	cmd.Flags().StringSliceVar(&flags.tables, "tables", nil, "the `NAMES` of the tables to make sources of (default: all that have a person's key)")
	cmd.Flags().BoolVar(&flags.force, "force", false, "replace the config if there is one")
	cmd.MarkFlagsMutuallyExclusive("mysql", "sqlite")
	return cmd
}

func (f initFlags) run(ctx context.Context) (err error) {
	if _, err := os.Lstat(f.path); err == nil && !f.force {
		return fmt.Errorf("%s exists already; name another with --config, or replace it with --force", f.path)
	}
	draft := &setup.Draft{Path: f.path, Driver: config.DriverMySQL, DSN: f.mysql}
	if draft.FTP, err = config.ParseFTP(f.ftp); err != nil {
		return misusef("--ftp: %v", err)
	}
	if f.sqlite != "" {
		if draft.DSN, err = filepath.Abs(f.sqlite); err != nil {
			return err
		}
		draft.Driver = config.DriverSQLite
	}
	if draft.DSN == "" {
		err = f.converse(ctx, draft, newAsker())
	} else if err = look(ctx, draft); err == nil {
		err = keepTables(draft, f.tables)
	}
	if err != nil {
		return err
	}
	groups := setup.ByKey(draft.Tables)
	if len(groups) == 0 {
		return errors.New("no table has a person's key, so nothing was written; run init without flags to name one")
	}
	note("Tables with the same key count as the same people, and a package has each key once. Check that this is so:")
	for _, group := range groups {
		note("  %s: %s", group[0].KeyName, namesOf(group))
	}
	if names := tableNames(draft.Tables, keyless); len(names) > 0 {
		note("Left out, for want of a key: %s. To use one, add it to the config with its key.", joined(names))
	}
	if err := draft.Write(); err != nil {
		return err
	}
	note("Wrote %s. Checking it:", f.path)
	if err := diagnose(ctx, f.path, printer{}); err != nil {
		return fmt.Errorf("%w; mend %s, and run \"crowdpick doctor\"", err, f.path)
	}
	note(`Next: "crowdpick serve --config %s" and, in another terminal, "crowdpick tui --config %[1]s". There, 4 and then n begin a first rule.`, f.path)
	return nil
}

func look(ctx context.Context, draft *setup.Draft) error {
	if err := draft.Look(ctx); err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, tableOf(draft.Tables, []string{"TABLE", "KEY", "PHONES", "EMAILS", "SECRETS"}, func(table setup.Table) []string {
		return []string{
			table.Name, keyOf(table),
			joined(table.Named(model.KindPhone)), joined(table.Named(model.KindEmail)), joined(table.Named(model.KindSecret)),
		}
	}))
	for _, table := range draft.Tables {
		if !readable(table) {
			note("%s: %s", table.Name, table.Fault)
		}
	}
	return nil
}

func keyOf(table setup.Table) string {
	switch {
	case !readable(table):
		return "unreadable"
	case table.Key != table.KeyName:
		return fmt.Sprintf("%s (%s)", table.KeyName, table.Key)
	}
	return cmp.Or(table.Key, "none found")
}

func keyless(table setup.Table) bool { return table.Key == "" }

func tableNames(tables []setup.Table, wanted func(setup.Table) bool) (names []string) {
	for _, table := range tables {
		if wanted(table) {
			names = append(names, table.Name)
		}
	}
	return names
}

func readable(table setup.Table) bool { return table.Fault == "" }

func keepTables(draft *setup.Draft, names []string) error {
	if len(names) == 0 {
		return nil
	}
	chosen, err := chooseAmong("table", names, tableNames(draft.Tables, readable))
	if err != nil {
		return misusef("--tables: %v", err)
	}
	draft.Tables = slices.DeleteFunc(draft.Tables, func(table setup.Table) bool { return !slices.Contains(chosen, table.Name) })
	if names := tableNames(draft.Tables, keyless); len(names) > 0 {
		return fmt.Errorf("no person's key was found in %s, so nothing was written; run init without flags to name it", joined(names))
	}
	return nil
}

func (f initFlags) converse(ctx context.Context, draft *setup.Draft, ask *asker) error {
	login := mysql.NewConfig()
	login.Net, login.Addr = "tcp", "127.0.0.1:3306"
	for connected := false; !connected; {
		login.Addr, login.User = ask.text("MySQL address", login.Addr), ask.text("User (one that can only SELECT is best)", login.User)
		question := "Password"
		if login.Passwd != "" {
			question += " [the same]"
		}
		if login.Passwd, login.DBName = cmp.Or(ask.secret(question), login.Passwd), ask.text("Schema", login.DBName); ask.err != nil {
			return ask.err
		}
		draft.DSN = login.FormatDSN()
		err := look(ctx, draft)
		if connected = err == nil; !connected {
			note("%v", err)
		}
	}
	note("Enter takes what is proposed, and %s takes none. Separate names by commas.", noneAnswer)
	proposed := f.tables
	if len(proposed) == 0 {
		proposed = tableNames(draft.Tables, func(table setup.Table) bool { return table.Key != "" })
	}
	chosen := ask.among("Tables to pick from", "table", proposed, tableNames(draft.Tables, readable), len(draft.Tables))
	draft.Tables = slices.DeleteFunc(draft.Tables, func(table setup.Table) bool { return !slices.Contains(chosen, table.Name) })
	for i := range draft.Tables {
		askTable(ask, &draft.Tables[i])
	}
	for _, group := range setup.ByKey(draft.Tables) {
		askKeyName(ask, group)
	}
	if draft.FTP == nil {
		askFTP(ctx, ask, draft)
	}
	return ask.err
}

func askTable(ask *asker, table *setup.Table) {
	if key := joined(ask.among(table.Name+": the column that identifies the person (- leaves the table out)", "column", []string{table.Key}, table.Columns, 1)); key != table.Key {
		table.SetKey(key)
	}
	if keyless(*table) {
		return
	}
	for _, kind := range []model.FieldKind{model.KindPhone, model.KindEmail, model.KindSecret} {
		table.SetKind(kind, ask.among(fmt.Sprintf("%s: %s fields, which are masked", table.Name, kind), "column", table.Named(kind), table.Columns, len(table.Columns)))
	}
}

func namesOf(group []*setup.Table) string {
	names := make([]string, len(group))
	for i, table := range group {
		names[i] = table.Name
	}
	return joined(names)
}

func askKeyName(ask *asker, group []*setup.Table) {
	for ask.err == nil {
		name := ask.text("What to call the key of "+namesOf(group)+" (one name for the same people)", group[0].KeyName)
		if name != noneAnswer && !slices.ContainsFunc(group, func(table *setup.Table) bool { return table.Hides(name) }) {
			for _, table := range group {
				table.KeyName = name
			}
			return
		}
		note("the key needs a name that no other column of %s has", namesOf(group))
	}
}

// askFTP asks until the draft has a server that works, or none.
func askFTP(ctx context.Context, ask *asker, draft *setup.Draft) {
	for ask.err == nil {
		address := ask.text("FTP server for the package files, as HOST:PORT or, with TLS, ftpes://HOST (- keeps them in the data folder)", noneAnswer)
		if address == noneAnswer {
			draft.FTP = nil
			return
		} else if !strings.Contains(address, "://") {
			address = "ftp://" + address
		}
		ftp, err := config.ParseFTP(address)
		if err != nil {
			note("%v", err)
			continue
		}
		ftp.User = ask.text("FTP user", ftp.User)
		ftp.Password, ftp.Dir = cmp.Or(config.Secret(ask.secret("FTP password")), ftp.Password), ask.text("FTP folder", cmp.Or(strings.TrimSuffix(ftp.Dir, "/"), "/packages"))
		if draft.FTP = ftp; ask.err != nil {
			return
		}
		if err = draft.TryFTP(ctx); err == nil {
			return
		}
		note("%v", err)
	}
}
