package rows

import (
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func write(t *testing.T, records [][]string) string {
	t.Helper()
	var file strings.Builder
	writer := NewWriter(&file)
	for _, record := range records {
		if err := writer.Write(FromStrings(record)); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Flush(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func read(file string) (records [][]string, err error) {
	for reader := NewReader(strings.NewReader(file)); ; {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return records, err
		}
		records = append(records, row.Strings())
	}
}

func TestSpelling(t *testing.T) {
	for file, record := range map[string][]string{
		"1,北京, a \n":                    {"1", "北京", " a "},
		"\"a,\"\"b\"\"\nc\r\nd\r\",2\n": {"a,\"b\"\nc\r\nd\r", "2"},
		"\"\"\n":                        {""},
		",\n":                           {"", ""},
	} {
		want := [][]string{record}
		if got := write(t, want); got != file {
			t.Errorf("wrote %q, want %q", got, file)
		}
		if got, err := read(file); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("read %q, %v; want %q", got, err, want)
		}
	}
}

// randomRecords gives enough to fill the buffers more than once.
func randomRecords(columns int, letters ...string) [][]string {
	random := rand.New(rand.NewPCG(3, uint64(columns)))
	records := make([][]string, 20_000)
	for i := range records {
		records[i] = make([]string, columns)
		for column := range columns {
			for range random.IntN(8) {
				records[i][column] += letters[random.IntN(len(letters))]
			}
		}
	}
	records[7][0] = strings.Repeat("\"\n", BufferSize/8) + strings.Repeat("x", BufferSize)
	return records
}

func TestRoundTrip(t *testing.T) {
	for _, columns := range []int{1, 4} {
		want := randomRecords(columns, "a", "京", ",", `"`, "\n", "\r", " ", "\x00", `\`)
		if got, err := read(write(t, want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%d columns came back changed: %v", columns, err)
		}
	}
}

func TestAgreesWithEncodingCSV(t *testing.T) {
	want := randomRecords(3, "a", "京", ",", `"`, "\n", " ") // encoding/csv drops a CR before an LF.
	if got, err := csv.NewReader(strings.NewReader(write(t, want))).ReadAll(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("encoding/csv reads our file differently: %v", err)
	}
	var theirs strings.Builder
	if err := csv.NewWriter(&theirs).WriteAll(want); err != nil {
		t.Fatal(err)
	}
	if got, err := read(theirs.String()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("we read the file of encoding/csv differently: %v", err)
	}
}

func TestBrokenRecordIsAnError(t *testing.T) {
	const whole, last = "1,a\n", "2,\"b\n\"\"c\"\n"
	broken := []string{"\"b\"c,2\n"}
	for end := 1; end < len(last); end++ {
		broken = append(broken, last[:end])
	}
	for _, record := range broken {
		if got, err := read(whole + record); err == nil || !strings.Contains(err.Error(), "record 2") || len(got) != 1 {
			t.Errorf("%q: read %q, %v", record, got, err)
		}
	}
}
