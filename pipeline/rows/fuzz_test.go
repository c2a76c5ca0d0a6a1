package rows

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
)

func recordsIn(file []byte) (records [][]string, _ error) {
	for reader := NewReader(bytes.NewReader(file)); ; {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return nil, err
		}
		records = append(records, row.Strings())
	}
}

// Any values survive a file, which encoding/csv reads alike; and a file cut inside a record is refused.
func FuzzRows(f *testing.F) {
	for _, seed := range []string{"a|b;c|d", "", `"|,|""`, "a\r\nb|\r;\n", "\ufeffa| b "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = recordsIn([]byte(text)) // As a file it may be refused, and must not panic.
		var file bytes.Buffer
		var want [][]string
		writer := NewWriterSize(&file, 16)
		for record := range strings.SplitSeq(text, ";") {
			want = append(want, strings.Split(record, "|"))
			_ = writer.Write(FromStrings(want[len(want)-1])) // A buffer takes everything.
		}
		_ = writer.Flush()
		if got, err := recordsIn(file.Bytes()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
		if got, err := recordsIn(file.Bytes()[:file.Len()-1]); err == nil {
			t.Fatalf("a file that was cut off gave %q", got)
		}
		theirs := csv.NewReader(&file)
		theirs.FieldsPerRecord = -1
		if got, err := theirs.ReadAll(); !strings.Contains(text, "\r\n") && (err != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("encoding/csv reads %q, %v; want %q", got, err, want)
		}
	})
}
