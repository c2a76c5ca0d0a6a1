package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

func TestTablesAlignWideTextAndShowControlCharacters(t *testing.T) {
	got := table{{"NAME", "N"}, {"北京市", "1"}, {"🙂", "2"}, {"a\x1b\n", "3"}, {"", ""}}.String()
	want := "" +
		"NAME     N\n" +
		"北京市   1\n" +
		"🙂       2\n" +
		"a\\x1b\\n  3\n" +
		"\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestJSONKeepsItsValueAndCannotSteerATerminal(t *testing.T) {
	const value = "<北京> \x1b \u009b \u202e"
	var text strings.Builder
	var back string
	if err := writeJSON(&text, value); err != nil {
		t.Fatal(err)
	}
	if want := `"<北京> \u001b \u009b \u202e"` + "\n"; text.String() != want {
		t.Errorf("got %q, want %q", text.String(), want)
	}
	if err := json.Unmarshal([]byte(text.String()), &back); err != nil || back != value {
		t.Errorf("read back %q, %v", back, err)
	}
}

func TestProgressIsABarOnATerminalAndFewLinesElsewhere(t *testing.T) {
	now := time.Date(2026, 3, 4, 5, 6, 7, 0, time.Local)
	reading := func(fraction float64) model.Package {
		progress := model.Progress{Stage: model.StageReading, Fraction: fraction, RowsPerSecond: 1500}
		return model.Package{PackageCode: "P1", Attempt: 1, PullStatus: model.PullPulling, Progress: &progress}
	}
	failed := model.Package{PackageCode: "P1", Attempt: 1, PullStatus: model.PullFail, Retries: 1, RetryLimit: 3, NextRetryAt: now, Remark: "ftp.lost: \x1b[2J"}
	const erase, failedLine = "\r\x1b[K", `P1: 4 failed, attempt 1, retry 1/3 at 2026-03-04 05:06:07: ftp.lost: \x1b[2J` + "\n"
	for _, c := range []struct {
		width func() int
		want  string
	}{
		{nil, "P1: 2 pulling, attempt 1, reading\n" + failedLine},
		{func() int { return 35 }, erase + "◐ 2 pulling ██░░░░░░░░ 25%  1.5k …" + erase + "◐ 2 pulling █████░░░░░ 50%  1.5k …" + erase + failedLine + erase},
	} {
		var got strings.Builder
		view := progressView{out: &got, width: c.width}
		for _, pkg := range []model.Package{reading(0.25), reading(0.5), failed, failed} {
			view.show(pkg, now)
		}
		if got.String() != c.want {
			t.Errorf("got  %q\nwant %q", got.String(), c.want)
		}
	}
}
