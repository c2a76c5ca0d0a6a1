package demo

import (
	"os"
	"testing"

	"crowdpick/internal/model"
)

func TestTheHourlyRunEndsInTheMailbox(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	d, err := Start(ctx, Options{Headless: true})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	feed, err := d.api.Changes(ctx, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer feed.Close()
	var run model.MessageRun
	for err = d.showMessages(ctx); err == nil && run.Stage != model.RunDone && !run.Faulty(); {
		if _, err = feed.Next(); err == nil {
			run, err = d.api.Run(ctx, 1)
		}
	}
	mails, _ := os.ReadDir(d.folder.path(mailboxFolder))
	if err != nil || run.Faulty() || len(mails) == 0 || int64(len(mails)) != run.Outcomes.Delivered || run.Outcomes.Skipped == 0 {
		t.Fatalf("%d mails of the run %+v: %v", len(mails), run, err)
	}
}
