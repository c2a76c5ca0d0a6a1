package server

import (
	"bufio"
	"net/http"
	"slices"
	"testing"

	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
)

func TestFeedResumesAfterLastEventID(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	r.picked(r.generate(r.addRule(everyone), "p"))
	for after, want := range map[string][]string{
		"2":   {"id: 3", "event: package", "id: 4", "event: package"},
		"0":   {"id: 1", "event: rule", "id: 2", "event: package"},
		"999": {"id: 4", "event: reset"},
	} {
		request := must(http.NewRequestWithContext(r.ctx, http.MethodGet, r.Server()+"/api/changes", nil))(t)
		request.Header.Set("Authorization", "Bearer "+secretOf(model.RoleViewer))
		request.Header.Set("Last-Event-ID", after)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		var got []string
		for lines := bufio.NewScanner(response.Body); len(got) < len(want) && lines.Scan(); {
			if line := lines.Text(); line != "" && (line[0] == 'i' || line[0] == 'e') {
				got = append(got, line)
			}
		}
		check(t, response.Body.Close())
		equal(t, "after "+after, got, want)
	}
}

func TestFeedCarriesProgress(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	defer close(release)
	_, ftp := embeddedFTP(t, ftpd.Options{RefuseUpload: func(string) error { <-release; return nil }})
	r := start(t, onSQLite(t, madeUpPeople), ftp)
	feed := must(r.Changes(r.ctx, 0))(t)
	defer feed.Close()
	code := r.generate(r.addRule(everyone), "p")

	var change model.Change
	for !slices.ContainsFunc(change.Progress, func(p model.Progress) bool { return p.Stage == model.StageUploading }) {
		change = must(feed.Next())(t)
	}
	equal(t, "id, by which nobody may resume", change.ID, 0)
	equal(t, "package", change.Progress[0].PackageCode, code)
	equal(t, "rows read", change.Progress[0].Counts.Read, 5)
	running := must(r.Queues(r.ctx, model.QueueFilter{Queue: "people"}))(t).Items[0].Running
	equal(t, "rows written, as the queue shows", running[0].Progress.Counts.Written, 4)
}
