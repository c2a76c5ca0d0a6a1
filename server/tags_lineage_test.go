package server

import (
	"fmt"
	"testing"

	"crowdpick/internal/model"
)

func TestPartsOfADeletedWholeKeepItsTags(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	whole := r.picked(r.span("whole", 1, 4, taggedSMS)).PackageCode
	parts := r.operate("cutPackage", `{"packageCode": %q, "by": "parts", "parts": 2}`, whole)
	r.picked(parts[0])
	r.picked(parts[1])
	r.picked(r.operate("cutPackage", `{"packageCode": %q, "by": "parts", "parts": 1}`, parts[1])[0])
	equal(t, "listed as its children", len(must(r.Packages(r.ctx, model.PackageFilter{Parent: whole}))(t).Items), 2)
	for i, code := range []model.PackageCode{whole, parts[1]} {
		must(r.DeletePackage(r.ctx, code))(t)
		r.holds(r.span(fmt.Sprint("next", i), 1, 6, withoutSMS), "5 6")
	}
	history := r.picked(parts[0]).History
	contains(t, history[len(history)-1].Remark, "[] → [sms]", `"whole"`)
}

func TestTaggedPackageStaysWhileItsTagCannotBeHandedDown(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	a, b := r.picked(r.span("a", 1, 2, taggedSMS)).PackageCode, r.picked(r.span("b", 3, 4)).PackageCode
	part := r.picked(r.operate("cutPackage", `{"packageCode": %q, "by": "parts", "parts": 1}`, a)[0]).PackageCode
	r.picked(r.operate("mergePackage", `{"packageCodes": [%q, %q], "packageName": "mixed"}`, a, b)[0])
	r.refuses(409, `mixed`, "delete", `{"packageCode": %q}`, a)
	equal(t, "tags of the part after the refusal", len(r.picked(part).Tags), 0)
	r.operate("tag", `{"packageCodes": [%q], "tags": ["sms"]}`, b)
	must(r.DeletePackage(r.ctx, a))(t)
	must(r.DeletePackage(r.ctx, b))(t)
	r.holds(r.span("next", 1, 5, withoutSMS), "5")
}

func TestTaggedPackageStaysForADescendantPastADeletedLink(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	whole := r.picked(r.span("whole", 1, 2, taggedSMS)).PackageCode
	link := r.picked(r.operate("distinctPackage", `{"packageCodes": [%q]}`, whole)[0]).PackageCode
	r.picked(r.operate("cutPackage", `{"packageCode": %q, "by": "parts", "parts": 1}`, link)[0])
	must(r.DeletePackage(r.ctx, link))(t)
	r.refuses(409, "whole-distinct-1", "delete", `{"packageCode": %q}`, whole)
	r.operate("tag", `{"packageCodes": [%q], "remove": ["sms"]}`, whole)
	must(r.DeletePackage(r.ctx, whole))(t)
}

func TestTagsMatchInAnyCaseAndOneThatMatchesNothingIsNoted(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	rival := r.picked(r.span("rival", 1, 2, `"tags": ["SMS", "Sms"]`)).PackageCode
	equal(t, "remark", r.holds(r.span("p", 1, 3, withoutSMS), "3").Remark, "")
	mistyped := r.holds(r.span("q", 1, 3, `"tagExcludeCondition": {"tags": ["sMs", "smss"], "withinDays": 7}`), "3")
	equal(t, "remark", mistyped.Remark, `tag dedup found no package tagged "smss" within 7 days`)
	contains(t, mistyped.History[len(mistyped.History)-1].Remark, mistyped.Remark)

	equal(t, "listed", len(must(r.Packages(r.ctx, model.PackageFilter{Tag: "smS"}))(t).Items), 1)
	r.operate("tag", `{"packageCodes": [%q], "tags": ["SMs"]}`, rival)
	equal(t, "tags", r.picked(rival).Tags, []string{"SMS"})
	r.operate("tag", `{"packageCodes": [%q], "remove": ["sms"]}`, rival)
	equal(t, "tags left", len(r.picked(rival).Tags), 0)
}

func TestTagDedupFindsAPhoneUnderAnotherName(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	putFile(t, r.config.Server.DataDir+"/files/in/called.csv", "phone\n+86 130 0000 0002\n13000000003\n")
	status, reply := r.post(receivePath, `{"packageName": "called", "ftpPath": "/in/called.csv", "peopleNumber": 2, "tags": ["sms"]}`)
	equal(t, reply, status, 200)
	r.holds(r.span("p", 1, 4, `"tagExcludeCondition": {"tags": ["sms"], "fields": ["mobile"]}`), "1 4")
}

func TestEmptyPartSaysSo(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	whole := r.picked(r.span("whole", 1, 1)).PackageCode
	_, reply := r.post("/api/packageManager/cutPackage", fmt.Sprintf(`{"packageCode": %q, "by": "parts", "parts": 2}`, whole))
	parts := parse[model.List[model.Package]](t, reply).Items
	equal(t, "remark of the first", parts[0].Remark, "")
	contains(t, parts[1].Remark, "is empty")
	equal(t, "remark once ready", r.holds(parts[1].PackageCode, "").Remark, parts[1].Remark)
	for _, code := range r.operate("cutPackage", `{"packageCode": %q, "by": "percent", "percents": [50, 50]}`, whole) {
		part := r.picked(code)
		equal(t, "has a remark", part.Remark != "", part.PeopleNumber == 0)
	}
}
