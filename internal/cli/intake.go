package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

// columnOf reads NAME=KIND, or a NAME alone.
func columnOf(text string) (model.Column, error) {
	at := strings.LastIndex(text, "=")
	if at < 0 {
		return model.Column{Name: text}, nil
	}
	kinds := []string{string(model.KindPhone), string(model.KindEmail), string(model.KindSecret), string(model.SaidPlain)}
	name, kind := text[:at], strings.ToLower(text[at+1:])
	if !slices.Contains(kinds, kind) {
		return model.Column{}, errors.New(model.Unknown("kind", kind, kinds))
	}
	return model.Column{Name: name, Kind: model.FieldKind(kind)}, nil
}

// fileFlags are what upload and receive share.
func fileFlags(flags *pflag.FlagSet, encoding *string, tags *[]string, sayHead func(bool)) {
	flags.StringSliceVar(tags, "tag", nil, "give the package these `TAGS`, with commas between")
	readingFlags(flags, encoding, sayHead)
}

func readingFlags(flags *pflag.FlagSet, encoding *string, sayHead func(bool)) {
	flags.StringVar(encoding, "encoding", "", "the file's `ENCODING`, such as gbk (default: the server's files.encoding)")
	flags.BoolFunc("has-head", "the file has a header; --has-head=false if it has none", func(text string) error {
		has, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("write true or false")
		}
		sayHead(has)
		return nil
	})
}

func packageUpload(r *remote) *cobra.Command {
	var options model.UploadOptions
	var save model.SaveUpload
	var kinds []model.Column
	var renames []renaming
	cmd := r.verb(&cobra.Command{
		Use:   "upload FILE [--name NAME]",
		Short: "Make a package of a CSV, TSV or xlsx file, or a bare list",
		Long: `A bare list has phones or ids; - is standard input. Without --name, it shows the columns, key, duplicates,
masked rows and problems that it finds, and makes nothing; --rename, --kind and --fields do not change that
view. After a --rename, --key and --kind take either name, and --fields the new one.`,
		Example: `  crowdpick package upload leads.xlsx
  crowdpick package upload leads.csv --name "fair leads" --encoding gbk --rename 电话=mobile --key mobile`,
		Args: takes("FILE"),
	}, func(ctx context.Context, c call) error {
		if save.KeyField != nil {
			options.KeyField = nameInFile(*save.KeyField, renames)
		}
		upload, err := c.upload(ctx, c.args[0], options)
		if err != nil {
			return err
		}
		if save.Columns, err = changed(upload.Columns, renames, kinds); err != nil {
			return err
		}
		if save.KeyField != nil && *save.KeyField != "" {
			save.KeyField = nil // The upload has it already, under whichever name.
		}
		if save.PackageName == "" {
			defer note("This is how the file was read. Add --name to make a package of it.")
			return c.print(upload, uploadFacts(upload), sampleTable(upload.Sample), problemTable(upload))
		}
		fmt.Fprint(os.Stderr, problemTable(upload))
		if upload.ProblemCount > 0 && !save.SkipProblems {
			return fmt.Errorf("no package was made; mend the lines that cannot be read (%s), or leave them out with --skip-problems", display.Count(upload.ProblemCount))
		}
		save.UploadID = upload.UploadID
		pkg, err := c.api.SaveUpload(ctx, save)
		if err != nil {
			return err
		}
		return c.print(pkg, packageSummary(pkg))
	})
	flags := cmd.Flags()
	nameFlag(flags, &save.PackageName)
	operatorFlag(flags, &save.Operator)
	fileFlags(flags, &options.Encoding, &save.Tags, func(has bool) { options.HasHead = strconv.FormatBool(has) })
	flags.StringVar(&options.Sheet, "sheet", "", "the workbook's `SHEET` to read")
	flags.Func("key", "the `COLUMN` that identifies the person, or \"\" for none (default: the one proposed)", func(name string) error {
		save.KeyField = &name
		return nil
	})
	flags.Func("kind", "set a column's kind, as `COLUMN=KIND`: phone, email, secret or plain; may be repeated", func(text string) error {
		if !strings.Contains(text, "=") {
			return errors.New("write COLUMN=KIND, such as mobile=phone")
		}
		column, err := columnOf(text)
		kinds = append(kinds, column)
		return err
	})
	flags.Func("rename", "give a column another name, as `COLUMN=NAME`; may be repeated", func(text string) error {
		from, to, _ := strings.Cut(text, "=")
		if from == "" || to == "" {
			return errors.New("write COLUMN=NAME, such as tel=mobile")
		}
		renames = append(renames, renaming{from, to})
		return nil
	})
	flags.StringSliceVar(&save.DistinctFields, "fields", nil, "drop duplicates by these `COLUMNS`, with commas between (default: the key)")
	flags.BoolVar(&save.SkipProblems, "skip-problems", false, "leave out the lines that cannot be read; otherwise one such line refuses the file")
	return cmd
}

func (c call) upload(ctx context.Context, path string, options model.UploadOptions) (model.Upload, error) {
	file, err := openInput(path)
	if err != nil {
		return model.Upload{}, err
	}
	defer file.Close()
	if info, err := os.Stat(path); err == nil && info.Size() > model.MaxUploadBytes {
		return model.Upload{}, fmt.Errorf("%s is over the limit of %s for an upload; split it, and merge the packages", path, display.Bytes(model.MaxUploadBytes))
	}
	return c.api.Upload(ctx, filepath.Base(fileTitle(path)), file, options)
}

type renaming struct{ from, to string }

// nameInFile undoes a --rename.
func nameInFile(name string, renames []renaming) string {
	if at := slices.IndexFunc(renames, func(r renaming) bool { return strings.EqualFold(r.to, name) }); at >= 0 {
		return renames[at].from
	}
	return name
}

// changed gives the found columns, with the names and kinds that were asked for.
func changed(found []model.Column, renames []renaming, kinds []model.Column) ([]model.Column, error) {
	columns, names := slices.Clone(found), columnNames(found)
	place := func(flag, name string) (int, error) {
		at := indexFold(names, name)
		if at < 0 {
			return 0, fmt.Errorf("%s: %s", flag, model.Unknown("column", name, names))
		}
		return at, nil
	}
	for _, rename := range renames {
		at, err := place("--rename", rename.from)
		if err != nil {
			return nil, err
		}
		columns[at].Name = rename.to
	}
	for _, column := range kinds {
		at, err := place("--kind", nameInFile(column.Name, renames))
		if err != nil {
			return nil, err
		}
		columns[at].Kind = column.Kind
	}
	return columns, nil
}

func uploadFacts(upload model.Upload) (t table) {
	t.fact("File", upload.FileName)
	t.fact("Records", display.Count(upload.Records))
	t.fact("Header", yesNo(upload.HasHead))
	t.fact("Columns", columnsText(upload.Columns))
	t.fact("Key", cmp.Or(upload.KeyField, "none"))
	t.fact("Duplicates", display.Count(upload.Duplicates))
	t.fact("Problems", display.Count(upload.ProblemCount))
	return t
}

func problemTable(upload model.Upload) table {
	t := tableOf(upload.Problems, []string{"LINE", "PROBLEM"}, func(problem model.Problem) []string {
		return []string{strconv.Itoa(problem.Line), problem.Message}
	})
	if more := upload.ProblemCount - int64(len(upload.Problems)); more > 0 {
		t = append(t, []string{"", "and " + display.Count(more) + " more"})
	}
	return t
}

func packageReceive(r *remote) *cobra.Command {
	request := model.Receive{PeopleNumber: new(int64)}
	var columns []string
	cmd := r.verb(&cobra.Command{
		Use:   "receive FTP_PATH --name NAME --people N",
		Short: "Make a package of a file that another system has put on the FTP server",
		Example: `  crowdpick package receive /packages/in/partner.csv --name "partner march" --people 120000
  crowdpick package receive /packages/in/bare.csv --name bare --people 80 --has-head=false --columns id,mobile=phone --key id`,
		Args: cobra.MatchAll(takes("FTP_PATH"), needsName(&request.PackageName), func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("people") {
				return misusef("--people is missing; say how many records the file has, so that one cut short is noticed")
			}
			for _, text := range columns {
				column, err := columnOf(text)
				if err != nil {
					return misusef("--columns: %w", err)
				}
				request.Columns = append(request.Columns, column)
			}
			return nil
		}),
	}, func(ctx context.Context, c call) error {
		request.FTPPath = c.args[0]
		pkg, err := c.api.Receive(ctx, request)
		if err != nil {
			return err
		}
		return c.print(pkg, packageSummary(pkg))
	})
	flags := cmd.Flags()
	nameFlag(flags, &request.PackageName)
	operatorFlag(flags, &request.Operator)
	fileFlags(flags, &request.Encoding, &request.Tags, func(has bool) { request.HasHead = &has })
	flags.Int64Var(request.PeopleNumber, "people", 0, "the file must have `N` records, not counting its header")
	flags.StringSliceVar(&columns, "columns", nil, "all the file's `COLUMNS`, each as NAME or NAME=KIND, with commas between")
	flags.StringVar(&request.KeyField, "key", "", "the `COLUMN` that identifies the person")
	return cmd
}

func packageBatchCommand(r *remote) *cobra.Command {
	var ruleName, requestID string
	var wait bool
	cmd := r.verb(&cobra.Command{
		Use:   "batch FILE",
		Short: "Queue many packages from one rule, each with its own values",
		Long: `All are queued, or none. FILE is the JSON that outGenerate takes. Sent again with the same requestId, it gives
the same packages.`,
		Example: "  crowdpick package batch cities.json --wait\n  crowdpick package batch cities.json --rule vip --request-id week-12",
		Args:    takes("FILE"),
	}, func(ctx context.Context, c call) error {
		request, err := readRuleFile[model.OutGenerate](c.args[0])
		if err != nil {
			return err
		}
		if request.RuleID, err = c.ruleIDOr(ctx, ruleName, request.RuleID); err != nil {
			return err
		}
		request.RequestID = cmp.Or(requestID, request.RequestID)
		made, err := c.api.OutGenerate(ctx, request)
		if err != nil {
			return err
		}
		return c.queuedAll(ctx, made, wait)
	})
	textFlag(cmd.Flags(), &ruleName, "rule", "the `RULE`, in place of the file's ruleId")
	textFlag(cmd.Flags(), &requestID, "request-id", "the `ID`, in place of the file's requestId")
	waitFlag(cmd.Flags(), &wait)
	return cmd
}
