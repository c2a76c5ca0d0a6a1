package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func TestOnlyTheExactFilePasses(t *testing.T) {
	b := &bench{rows: 11, ftp: &testenv.FTPServer{Root: t.TempDir()}}
	for name, c := range map[string]struct{ ids, checksum, refusal string }{
		"exact":               {ids: "1 2 3 4 5 6 7 8 9 11"},
		"one short":           {ids: "1 2 3 4 5 6 7 8 9", refusal: "9 people, not 10"},
		"one twice":           {ids: "1 2 3 4 5 6 7 8 9 9", refusal: `"9"`},
		"the later duplicate": {ids: "1 2 10 4 5 6 7 8 9 11", refusal: `"10"`},
		"another checksum":    {ids: "1 2 3 4 5 6 7 8 9 11", checksum: "0", refusal: "checksum"},
	} {
		text := []byte(strings.ReplaceAll("user_id "+c.ids+" ", " ", ",,,,,\n"))
		if err := os.WriteFile(filepath.Join(b.ftp.Root, "p.csv"), text, 0o600); err != nil {
			t.Fatal(err)
		}
		err := b.checkFile(model.Package{PackageFile: model.PackageFile{FTPPath: "/p.csv", SHA256: fmt.Sprintf("%x%s", sha256.Sum256(text), c.checksum)}}, b.firstOwners())
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestListedMobilesTakeTheirSecondOwnersAlong(t *testing.T) {
	b := &bench{rows: 28}
	want := b.unlisted()
	var ids []int64
	for id := int64(1); id <= b.rows; id++ {
		if !want.holds(id) {
			ids = append(ids, id)
		}
	}
	// 3 and 13 are listed, and 10 and 20 have their mobiles. 30, which has that of 23, is past the end.
	if got := fmt.Sprint(ids, want.people, want.excluded); got != "[3 8 10 13 18 20 23 28] 20 8" {
		t.Errorf("got %s", got)
	}
}
