package model

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// arrows gives every "from>to" that Next allows, in order.
func arrows[S ~int](machine Machine[S]) string {
	var all []string
	for from := range S(8) {
		for _, row := range machine {
			if to, ok := machine.Next(from, row.Event); ok {
				all = append(all, fmt.Sprintf("%d>%d", from, to))
			}
		}
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " ")
}

func TestStateTablesAllowExactlyTheseMoves(t *testing.T) {
	if got, want := arrows(PullMachine), "0>1 0>3 1>2 1>4 2>3 2>4 3>5 4>1 5>4 5>6"; got != want {
		t.Errorf("pullStatus: got %s, want %s", got, want)
	}
	if got, want := arrows(PushMachine), "0>1 0>4 1>2 1>3 1>5 2>3 2>5 3>1 3>5 4>0 4>1"; got != want {
		t.Errorf("pushStatus: got %s, want %s", got, want)
	}
}

func TestCausesOfAFailedPull(t *testing.T) {
	for event, want := range map[Event][]PullStatus{EventCancelled: {1, 2, 5}, EventFailed: {2, 5}, EventTimedOut: {2}} {
		for from := range PullStatus(7) {
			if to, ok := PullMachine.Next(from, event); ok != slices.Contains(want, from) || ok && to != 4 {
				t.Errorf("%s at %d: got %d, %t", event, from, to, ok)
			}
		}
	}
}
