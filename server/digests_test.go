package server

import (
	"testing"

	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
)

func TestDigestsInCapitalsNameTheSamePeople(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	root, ftp := embeddedFTP(t, ftpd.Options{})
	_, section := doNotCall(t, "13800001111\n")
	r := start(t, onSQLite(t, madeUpPeople), ftp, section, g.channel(50))
	// What md5sum prints for 13800001111 and 13800002222, the phones of people 1 and 2.
	putFile(t, root+"/in/theirs.csv", "md5(mobile)\n596348FB29F87DEBF950EF0AF1755126\n9CF99BA6ECCE0FC9CDBEF1E891B9386E\n")
	columns := []model.Column{{Name: "md5(mobile)", Kind: model.KindPhone, Hash: model.HashMD5}}
	theirs := must(r.Receive(r.ctx, model.Receive{PackageName: "theirs", FTPPath: "/in/theirs.csv", PeopleNumber: new(int64(2)), HasHead: new(true), Columns: columns}))(t)
	ours := r.picked(r.generate(r.addRule(ruleWhere(`{"In": {"user_id": [2, 4]}}`, `"selectFields": ["md5(mobile)"]`)), "ours"))

	left := r.operate("excludePackage", `{"packageCode": %q, "without": [%q], "packageName": "left"}`, ours.PackageCode, theirs.PackageCode)
	equal(t, "people left", r.picked(left[0]).PeopleNumber, 1)
	equal(t, "counts", r.ended(r.push(theirs.PackageCode, "")).Counts, model.PushCounts{Total: 2, Delivered: 1, Skipped: 1})
}
