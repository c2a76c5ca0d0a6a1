package ruletest

import (
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"crowdpick/internal/model"
)

// matchLists is a file for fileurl to each kind of column, spelled otherwise than most rows are.
var matchLists = map[kind][]string{
	text:    {"Ann", "ánn", "北京", "007", "a_n", "a😀", "O'Neil", "12"},
	phone:   {"0086 138 0000 0001", "138-0000-0002", "13800000005", "+33123456789", "13900000007", "13700000000"},
	email:   {"A@EXAMPLE.COM", "É@example.com", "g@example.com", "p3@example.com", "nobody@example.com"},
	integer: {"-1", "7", "11", "12", "25", "9007199254740993"},
}

func matchListPath(of kind) string { return fmt.Sprintf("/lists/match%d.csv", of) }

func (w *World) inFile(c column) comparison {
	w.use(FormFileURL)
	if c.cipher != "" {
		w.use(FormEncrypted)
	}
	listed := normalSet(c.kind, matchLists[c.kind])
	return comparison{"fileurl", c.name, matchListPath(c.kind), func(r row) bool { return w.without == FormFileURL || listed[normal(c.kind, r[c.name])] }}
}

// normalSet leaves out empty values, which are nobody's.
func normalSet(of kind, values []string) map[string]bool {
	set := map[string]bool{}
	for _, value := range values {
		set[normal(of, value)] = true
	}
	delete(set, "")
	return set
}

func valuesOf(rows []row, field string) (values []string) {
	for _, r := range rows {
		values = append(values, r[field])
	}
	return values
}

// earlierPackage holds some rows of orders, so it has keys that repeat, are empty, or have no row elsewhere.
type earlierPackage struct {
	code    model.PackageCode
	hasHead bool
	rows    []row
}

var packageColumns = []model.Column{{Name: "mobile", Kind: model.KindPhone}, {Name: "person"}, {Name: "email", Kind: model.KindEmail}}

func (w *World) addPackages() {
	for i, hasHead := range []bool{true, false} {
		rows := filter(w.table("orders").rows, func(row) bool { return w.chance(6) })
		w.packages = append(w.packages, earlierPackage{model.PackageCode(fmt.Sprintf("P00000%d-before", i+1)), hasHead, rows})
	}
}

func (p earlierPackage) path() string { return "/packages/" + string(p.code) + ".csv" }

func (p earlierPackage) content() []byte {
	var records [][]string
	if p.hasHead {
		records = append(records, []string{"mobile", "person", "email"})
	}
	for _, r := range p.rows {
		records = append(records, []string{normal(text, r["mobile"]), normal(text, r["person"]), normal(text, r["email"])})
	}
	return asCSV(records)
}

func asCSV(records [][]string) []byte {
	var content bytes.Buffer
	_ = csv.NewWriter(&content).WriteAll(records) // A buffer takes every write.
	return content.Bytes()
}

// Package gives the record of an earlier package that rules name.
func (w *World) Package(code model.PackageCode) (model.Package, error) {
	for _, p := range w.packages {
		if content := p.content(); p.code == code {
			return model.Package{PackageCode: code, QuotaCode: "orders", PullStatus: model.PullSuccess, PackageFile: model.PackageFile{
				PeopleNumber: int64(len(p.rows)), FTPPath: p.path(), SHA256: fmt.Sprintf("%x", sha256.Sum256(content)), Bytes: int64(len(content)),
				Columns: packageColumns, KeyField: "person", HasHead: p.hasHead,
			}}, nil
		}
	}
	return model.Package{}, model.Errorf(model.CodeNotFound, "no package %s", code)
}

// WriteFiles puts the lists and the earlier packages under the root folder of the FTP server.
func (w *World) WriteFiles(root string) error {
	lists, contents := maps.Clone(w.files), map[string][]byte{}
	for of, values := range matchLists {
		lists[matchListPath(of)] = values
	}
	for path, values := range lists {
		contents[path] = asCSV(slices.Collect(slices.Chunk(values, 1)))
	}
	for _, p := range w.packages {
		contents[p.path()] = p.content()
	}
	for path, content := range contents {
		path = filepath.Join(root, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
