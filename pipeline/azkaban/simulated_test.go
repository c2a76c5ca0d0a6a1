package azkaban

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"crowdpick/internal/azsim"
	"crowdpick/internal/model"
)

// simulated gives a simulator with the flow f installed in the project p.
func simulated(t *testing.T, run func(context.Context, azsim.Job) error) (*azsim.Server, *Client) {
	t.Helper()
	sim, err := azsim.Start(azsim.Options{User: "ops", Password: password, Dir: t.TempDir(), Run: run})
	expect(t, "start", err, "nil")
	t.Cleanup(func() { _ = sim.Close() })
	client := clientOf(sim.URL(), password)
	expect(t, "install", client.Install(t.Context(), "p", "f", "run"), "nil")
	return sim, client
}

func succeed(context.Context, azsim.Job) error { return nil }

func submit(t *testing.T, client *Client, token string) model.ExecID {
	t.Helper()
	id, err := client.Submit(t.Context(), "p", "f", map[string]string{"token": token})
	expect(t, "submit", err, "nil")
	return id
}

func endsAs(t *testing.T, client *Client, id model.ExecID, want Status) {
	t.Helper()
	for range time.Tick(2 * time.Millisecond) {
		status, err := client.Status(t.Context(), id)
		if err != nil || status.Final() && status != want {
			t.Fatalf("execution %d: %s, %v; want %s", id, status, err, want)
		}
		if status == want {
			return
		}
	}
}

func TestInstalledCommandGetsTheParameters(t *testing.T) {
	jobs := make(chan azsim.Job, 1)
	sim, client := simulated(t, func(_ context.Context, job azsim.Job) error { jobs <- job; return nil })
	sim.DropSessions()
	expect(t, "installing again", client.Install(t.Context(), "p", "f", `run --config "/a b: #c/北.toml" yes`), "nil")
	expect(t, "check", client.CheckFlow(t.Context(), "p", "f"), "nil")
	parameters := map[string]string{model.PayloadParameter: "a+b/c==", model.TokenParameter: "x&y 北京"}
	id, err := client.Submit(t.Context(), "p", "f", parameters)
	expect(t, "submit", err, "nil")
	job := <-jobs
	if got := strings.Join(job.Args, "|"); got != "run|--config|/a b: #c/北.toml|yes" || job.Properties[model.PayloadParameter] != "a+b/c==" {
		t.Errorf("the job ran %s with %v", got, job.Properties)
	}
	if got := sim.Executions()[0].Parameters; !maps.Equal(got, parameters) {
		t.Errorf("submitted %v", got)
	}
	endsAs(t, client, id, StatusSucceeded)
	expect(t, "cancelling what is over", client.Cancel(t.Context(), id), "nil")
}

func TestRefusalsStartNothing(t *testing.T) {
	sim, client := simulated(t, succeed)
	try := func(project string, flow model.FlowName, value string) error {
		_, err := client.Submit(t.Context(), project, flow, map[string]string{"k": value})
		return err
	}
	const refused = "lasting azkaban.refused"
	expect(t, "unknown project", try("q", "f", ""), refused, "'q'")
	expect(t, "unknown flow", try("p", "g", ""), refused, "'g'")
	expect(t, "too large", try("p", "f", strings.Repeat("+", maxForm/3)), refused, "10 MiB")
	expect(t, "checking a project", client.CheckFlow(t.Context(), "q", "f"), refused, "azkaban install")
	expect(t, "checking a flow", client.CheckFlow(t.Context(), "p", "g"), refused, "no flow g")
	expect(t, "a bad name", client.Install(t.Context(), "1p", "f", "run"), refused, "letter")
	expect(t, "no command", client.Install(t.Context(), "p", "f", " "), "other", "azkaban.flows.f.command")
	expect(t, "wrong password", clientOf(sim.URL(), "mistyped").Ping(t.Context()), "passing azkaban.login", "azkaban.password")
	sim.SetQueueFull(true)
	expect(t, "full", try("p", "f", ""), "passing azkaban.busy", "capacity")
	sim.SetQueueFull(false)
	sim.SetLocked("p", "f", true)
	expect(t, "locked", try("p", "f", ""), "passing azkaban.busy", "locked")
	sim.SetLocked("p", "f", false)
	sim.Down()
	expect(t, "down", try("p", "f", ""), "passing azkaban.down")
	expect(t, "ping while down", client.Ping(t.Context()), "passing azkaban.down")
	expect(t, "up", sim.Up(), "nil")
	if id := submit(t, client, ""); id != 1 {
		t.Errorf("the first accepted run has the id %d", id)
	}
}

func TestCallersShareOneFreshLogin(t *testing.T) {
	sim, client := simulated(t, succeed)
	sim.DropSessions()
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if err := client.Ping(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if n := sim.Calls("login"); n != 2 {
		t.Errorf("%d logins, want the first and one more", n)
	}
}

func TestLostReplyIsFoundByItsToken(t *testing.T) {
	sim, client := simulated(t, succeed)
	find := func(token string, since time.Time, want model.ExecID) {
		t.Helper()
		if id, err := client.Find(t.Context(), "p", "f", "token", token, since); id != want || err != nil {
			t.Errorf("%s: found %d, %v; want %d", token, id, err, want)
		}
	}
	began := time.Now()
	find("lost", began, 0)
	sim.LoseNextReply()
	_, err := client.Submit(t.Context(), "p", "f", map[string]string{"token": "lost"})
	expect(t, "a lost reply", err, "unsure")
	find("lost", began.AddDate(1, 0, 0), 1)
	for i := range 2 * findPage {
		endsAs(t, client, submit(t, client, fmt.Sprint(i)), StatusSucceeded)
	}
	find("lost", began.Add(10*time.Minute), 1)
	find("never sent", began, 0)

	sim.SetDatabaseAway(true)
	_, err = client.Find(t.Context(), "p", "f", "token", "lost", began)
	expect(t, "while runs cannot be read", err, "passing azkaban.down", "may be the one")
	if _, err := client.Status(t.Context(), 1); !errors.Is(err, ErrUnknownExecution) {
		t.Errorf("status: %v", err)
	}
}

func TestSubmitThatTimesOutIsUnsure(t *testing.T) {
	sim, client := simulated(t, succeed)
	client.http.Timeout = 300 * time.Millisecond
	defer sim.HoldNextReply()()
	_, err := client.Submit(t.Context(), "p", "f", nil)
	expect(t, "submit", err, "unsure", "Timeout")
}

func TestCancelKillsARunBesideAnother(t *testing.T) {
	started := make(chan struct{}, 2)
	_, client := simulated(t, func(ctx context.Context, _ azsim.Job) error {
		started <- struct{}{}
		<-ctx.Done()
		return ctx.Err()
	})
	first, second := submit(t, client, "a"), submit(t, client, "b")
	<-started
	<-started
	expect(t, "cancel", client.Cancel(t.Context(), first), "nil")
	endsAs(t, client, first, StatusKilled)
	endsAs(t, client, second, "RUNNING")
}

func TestTailOfALongEscapedLog(t *testing.T) {
	const line, last = "<北京> &amp; \"x\"\n", "京 the end"
	_, client := simulated(t, func(_ context.Context, job azsim.Job) error {
		_, err := fmt.Fprint(job.Log, strings.Repeat(line, 2*logChunk/len(line)), last)
		return err
	})
	id := submit(t, client, "")
	endsAs(t, client, id, StatusSucceeded)
	lines := logChunk / len(line)
	for size, want := range map[int]string{len(last) - 1: " the end", lines*len(line) + len(last): strings.Repeat(line, lines) + last} {
		if got, err := client.LogTail(t.Context(), id, size); got != want || err != nil {
			t.Errorf("the last %d bytes: got %d, %.60q, %v", size, len(got), got, err)
		}
	}
}
