package display

import (
	"slices"
	"testing"
	"time"

	"crowdpick/internal/model"
)

func TestLogLinesAreHarmless(t *testing.T) {
	got, want := Lines("failed\r\n\tat 北京\n\n50%\r\x1b[2J"), []string{"failed", "    at 北京", "", `50%\r\x1b[2J`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTheCurrentAttemptIsOnTheCluster(t *testing.T) {
	pkg := model.Package{
		PullStatus: model.PullQueueing, Ahead: new(0), Progress: &model.Progress{Stage: model.StageSubmitting},
		Attempt: 1, Attempts: []model.Attempt{{Attempt: 1, Execution: &model.Execution{Project: "one"}}},
	}
	got := []string{Pull(pkg, time.Time{}), Cluster(pkg)}
	pkg.Attempts[0].Execution.ExecID = 42
	got = append(got, Cluster(pkg))
	pkg.Attempt = 2
	got = append(got, Cluster(pkg))
	if want := []string{"○ 1 queued (submitting)", "project one", "project one, execution 42", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
