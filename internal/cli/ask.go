package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

// noneAnswer turns a proposal down.
const noneAnswer = "-"

// asker puts questions on standard error. Once its input has ended, err is set and it asks no more.
type asker struct {
	lines *bufio.Scanner
	err   error
}

func newAsker() *asker { return &asker{lines: bufio.NewScanner(os.Stdin)} }

func (a *asker) read(prompt string) string {
	if a.err != nil {
		return ""
	}
	fmt.Fprint(os.Stderr, display.Text(prompt))
	if !a.lines.Scan() {
		fmt.Fprintln(os.Stderr)
		a.err = errors.New("the input ended before the last question, so nothing was written; to be asked nothing, give --mysql or --sqlite")
	}
	return a.lines.Text()
}

// text gives the proposal for an empty answer.
func (a *asker) text(question, proposal string) string {
	if proposal != "" {
		question += " [" + proposal + "]"
	}
	return cmp.Or(strings.TrimSpace(a.read(question+": ")), proposal)
}

func (a *asker) secret(question string) string {
	if !isTerminal(os.Stdin) || a.err != nil {
		return a.read(question + ": ")
	}
	fmt.Fprint(os.Stderr, question+": ")
	typed, err := term.ReadPassword(int(os.Stdin.Fd()))
	fmt.Fprintln(os.Stderr)
	a.err = err
	return string(typed)
}

// among asks until the answer is at most so many of the known names.
func (a *asker) among(question, what string, proposal, known []string, most int) []string {
	for a.err == nil {
		answer := a.text(question, cmp.Or(strings.Join(proposal, ", "), noneAnswer))
		chosen, err := chooseAmong(what, strings.FieldsFunc(answer, func(letter rune) bool { return letter == ',' || letter == '，' }), known)
		if err == nil && len(chosen) > most {
			err = fmt.Errorf("name at most %d", most)
		}
		if err == nil {
			return chosen
		}
		note("%v", err)
	}
	return nil
}

// chooseAmong gives names in the spelling of the known ones.
func chooseAmong(what string, names, known []string) (chosen []string, _ error) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		if at := indexFold(known, name); at >= 0 {
			chosen = append(chosen, known[at])
		} else if name != noneAnswer {
			return nil, errors.New(model.Unknown(what, name, known))
		}
	}
	return chosen, nil
}

// indexFold finds a name in any case, and prefers it as it is spelt.
func indexFold(names []string, name string) int {
	if at := slices.Index(names, name); at >= 0 {
		return at
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
