package demo

import (
	"os"
	"testing"
)

func TestTheHourlyRunEndsInTheMailbox(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	d, err := Start(ctx, Options{Headless: true})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	if err := d.showMessages(ctx); err != nil {
		t.Fatal(err)
	}
	run, err := d.api.WaitRun(ctx, 1)
	mails, _ := os.ReadDir(d.folder.path(mailboxFolder))
	if err != nil || run.Faulty() || len(mails) == 0 || int64(len(mails)) != run.Outcomes.Delivered || run.Outcomes.Skipped == 0 {
		t.Fatalf("%d mails of the run %+v: %v", len(mails), run, err)
	}
}
