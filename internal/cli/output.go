package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

// printer writes results to standard output.
type printer struct{ json bool }

// print writes object if JSON was asked for, and else the tables, a blank line apart.
func (p printer) print(object any, tables ...table) error {
	if p.json {
		return writeJSON(os.Stdout, object)
	}
	var texts []string
	for _, t := range tables {
		if len(t) > 0 {
			texts = append(texts, t.String())
		}
	}
	_, err := fmt.Print(strings.Join(texts, "\n"))
	return err
}

// printList writes one page of a list, and says on standard error if there is none or more.
func printList[T any](p printer, list model.List[T], header []string, cells func(T) []string) error {
	if err := p.print(list, tableOf(list.Items, header, cells)); err != nil || p.json {
		return err
	}
	if list.Next != "" {
		note("There may be more: add --cursor %s", list.Next)
	} else if len(list.Items) == 0 {
		note("There is nothing to list.")
	}
	return nil
}

func sortFlag(flags *pflag.FlagSet, sort *model.Sort, columns []model.Sort) {
	flags.StringVar((*string)(sort), "sort", "", "order by this `COLUMN`, or by -COLUMN for the highest first: "+model.SortWords(columns))
}

func pageFlags(flags *pflag.FlagSet, page *model.Page) {
	flags.IntVar(&page.Limit, "limit", model.DefaultPageSize, fmt.Sprintf("list at most `N`, up to %d", model.MaxPageSize))
	flags.StringVar(&page.Cursor, "cursor", "", "go on from the `CURSOR` that the page before gave")
}

func writeJSON(w io.Writer, object any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(object); err != nil {
		return err
	}
	_, err := io.WriteString(w, display.JSON(text.String()))
	return err
}

// note writes a line that is no result to standard error.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, display.Text(fmt.Sprintf(format, args...)))
}

// table is rows of stored text. It prints them harmless and aligned by their width on screen.
type table [][]string

func line(format string, args ...any) table { return table{{fmt.Sprintf(format, args...)}} }

func tableOf[T any](items []T, header []string, cells func(T) []string) table {
	if len(items) == 0 {
		return nil
	}
	t := table{header}
	for _, item := range items {
		t = append(t, cells(item))
	}
	return t
}

// fact adds a row, unless there is nothing to say.
func (t *table) fact(name, value string) {
	if value != "" {
		*t = append(*t, []string{name, value})
	}
}

// facts adds a row for each value, and names the first.
func (t *table) facts(name string, values []string) {
	for _, value := range values {
		t.fact(name, value)
		name = ""
	}
}

// paragraph adds a fact that may have several lines.
func (t *table) paragraph(name, text string) { t.facts(name, strings.Split(text, "\n")) }

func (t table) String() string {
	widths := map[int]int{}
	for _, row := range t {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(display.Text(cell)))
		}
	}
	var text strings.Builder
	for _, row := range t {
		var padded strings.Builder
		for i, cell := range row {
			cell = display.Text(cell)
			padded.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		text.WriteString(strings.TrimRight(padded.String(), " ") + "\n")
	}
	return text.String()
}

func joined[Name ~string](names []Name) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = string(name)
	}
	return strings.Join(texts, ", ")
}

func when(at time.Time) string { return at.Local().Format(time.DateTime) }

func whenIfSet(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return when(at)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
