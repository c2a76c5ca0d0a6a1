package demo

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

var barePhone = strings.NewReplacer("+86", "", " ", "", "-", "")

func phonesOf(t *testing.T, d *Demo, pkg model.Package) map[string]bool {
	t.Helper()
	pkg = must(d.api.Wait(t.Context(), pkg.PackageCode, func(model.Package) {}))(t)
	var file bytes.Buffer
	if err := d.api.Download(t.Context(), pkg, &file); err != nil {
		t.Fatal(err)
	}
	phones := map[string]bool{}
	for _, record := range must(csv.NewReader(&file).ReadAll())(t)[1:] {
		phones[barePhone.Replace(record[1])] = true
	}
	return phones
}

func TestDemoShowsAnUploadAScheduleACutAMergeAndAPushOnce(t *testing.T) {
	d := start(t, Options{Headless: true})
	feed := must(d.api.Changes(t.Context(), 0))(t)
	defer feed.Close()
	for range 2 {
		if err := d.showOffer(t.Context(), must(d.uploadCalls(t.Context()))(t).PackageCode); err != nil {
			t.Fatal(err)
		}
	}
	// The push follows the cut.
	var pushID model.PushID
	for pushID == 0 {
		pushID = must(feed.Next())(t).PushID
	}
	made := map[model.Origin][]model.Package{}
	for _, pkg := range must(d.api.Packages(t.Context(), model.PackageFilter{}))(t).Items {
		made[pkg.Origin] = append(made[pkg.Origin], pkg)
	}
	for origin, want := range map[model.Origin]int{model.OriginUpload: 1, model.OriginSchedule: 1, model.OriginCut: 2, model.OriginMerge: 1} {
		if len(made[origin]) != want {
			t.Fatalf("%d packages by %s, want %d", len(made[origin]), origin, want)
		}
	}

	offer := made[model.OriginSchedule][0]
	offered, merged := phonesOf(t, d, offer), phonesOf(t, d, made[model.OriginMerge][0])
	for owner := calledEvery; owner <= peopleCount; owner += calledEvery {
		if phone := mobileOf(owner); offered[phone] || !merged[phone] {
			t.Fatalf("person %d, who was called, is offered: %t, merged: %t", owner, offered[phone], merged[phone])
		}
	}
	if offer.Counts.Dropped[model.DropTagged] == 0 || len(merged) != len(offered)+peopleCount/calledEvery {
		t.Errorf("%d merged from %+v", len(merged), offer.Counts)
	}
	holdout := phonesOf(t, d, made[model.OriginCut][0])
	held, sent := len(holdout), len(phonesOf(t, d, made[model.OriginCut][1]))
	if held+sent != len(offered) || held < len(offered)/20 || held > len(offered)/5 {
		t.Errorf("%d were cut into %d and %d", len(offered), sent, held)
	}

	push, reached := endedPush(t, d, pushID), reachedOnce(t, d.gateway)
	if all := must(d.api.Pushes(t.Context(), model.PushFilter{}))(t).Items; len(all) != 1 || int64(len(reached)) != int64(sent)-push.Counts.Rejected {
		t.Errorf("%d pushes reached %d of %d: %s", len(all), len(reached), sent, push.Counts)
	}
	for phone := range holdout {
		if reached[phone] {
			t.Fatalf("%s is held out, and was reached", phone)
		}
	}
}
