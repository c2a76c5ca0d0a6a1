package sheet

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
)

// No record of a proper CSV file is lost unreported, and the way it was saved changes nothing.
func FuzzSavedCSV(f *testing.F) {
	for _, seed := range []string{"Ann", `a "b", c`, "北京;x\ty", "=1+1", " "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if !utf8.ValidString(name) || strings.ContainsAny(name, "\r\n\x00") {
			t.Skip()
		}
		var file strings.Builder
		must(t, csv.NewWriter(&file).WriteAll([][]string{{"user_id", "name"}, {"1", "Bo"}, {"2", name}, {"3", "Cy"}}))
		want, err := readTable(file.String(), Options{})
		if err != nil {
			return
		}
		if len(want.rows)+len(want.skipped) != 3 {
			t.Fatalf("got %+v", want)
		}
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file.String())
		must(t, err)
		for _, saved := range []string{"\ufeff" + file.String(), strings.ReplaceAll(file.String(), "\n", "\r\n"), strings.TrimSuffix(file.String(), "\n"), wide} {
			if got, err := readTable(saved, Options{}); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q gave %+v, %v; want %+v", saved, got, err, want)
			}
		}
	})
}

// A workbook with any sheet is read in order or refused as a Problem, and leaves no file behind.
func FuzzWorkbook(f *testing.F) {
	f.Add(`<row r="1"><c r="A1" t="inlineStr"><is><t>user_id</t></is></c></row><row r="3"><c r="A3"><v>1.38E10</v></c><c r="C3" t="b"><v>1</v></c></row>`)
	f.Add(`<row><c t="s"><v>9</v></c><c s="7" t="e"><v>#N/A</v></c></row><row r="2"><c r="B2"><f>A1</f></c>`)
	empty, err := excelize.NewFile().WriteToBuffer()
	if err != nil {
		f.Fatal(err)
	}
	options := Options{WorkDir: f.TempDir()}
	f.Fuzz(func(t *testing.T, sheetData string) {
		const sheetPath = "xl/worksheets/sheet1.xml"
		parts, err := zip.NewReader(bytes.NewReader(empty.Bytes()), int64(empty.Len()))
		must(t, err)
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		for _, part := range parts.File {
			if part.Name != sheetPath {
				must(t, archive.Copy(part))
			}
		}
		sheet, err := archive.CreateHeader(&zip.FileHeader{Name: sheetPath})
		must(t, err)
		_, err = io.WriteString(sheet, "<worksheet><sheetData>"+sheetData+"</sheetData></worksheet>")
		must(t, errors.Join(err, archive.Close()))
		got, err := readTable(file.String(), options)
		if _, refused := errors.AsType[*Problem](err); err != nil && !refused || !slices.IsSorted(got.lines) {
			t.Fatalf("got %+v, %v", got, err)
		}
		if left, err := os.ReadDir(options.WorkDir); err != nil || len(left) > 0 {
			t.Fatalf("left behind: %v, %v", left, err)
		}
	})
}
