package ui

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	tea "github.com/charmbracelet/bubbletea"
)

// settle runs a command and all that follow from it.
func settle(cmd tea.Cmd) {
	for cmd != nil {
		cmd = cmd().(Reply)()
	}
}

// counting makes a Loader whose value is the number of its fetch.
func counting(t *testing.T, failure *error) *Loader[int] {
	planned := 0
	return NewLoader(NewEnv(t.Context(), nil, nil), func() Work[int] {
		planned++
		number := planned
		return func(context.Context) (int, error) { return number, *failure }
	}, nil)
}

func TestABurstOfChangesCostsOneMoreFetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loader := counting(t, new(error))
		first := loader.Refresh()
		for range 1000 {
			settle(loader.Refresh())
		}
		if settle(first); loader.Value != 2 {
			t.Errorf("%d fetches, want 2", loader.Value)
		}
	})
}

func TestASlowAnswerCannotReplaceANewerOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loader := counting(t, new(error))
		slow := loader.Restart()
		settle(loader.Restart())
		if settle(slow); loader.Value != 2 {
			t.Errorf("shows the answer to fetch %d, want 2", loader.Value)
		}
	})
}

func TestAFailedFetchKeepsTheLastValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failure error
		loader := counting(t, &failure)
		settle(loader.Refresh())
		failure = errors.New("away")
		if settle(loader.Refresh()); loader.Value != 1 || !errors.Is(loader.Err, failure) {
			t.Errorf("got %d and %v, want 1 and the failure", loader.Value, loader.Err)
		}
	})
}
