package demo

import (
	"strings"
	"testing"
)

func TestABadDSNIsRefusedWithoutItsPassword(t *testing.T) {
	if _, err := ParseMySQL("me:hunter2@tcp(example.com"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
