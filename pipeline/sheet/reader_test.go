package sheet

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"crowdpick/pipeline/rows"
)

// table is all that a Reader says of a file.
type table struct {
	columns string
	rows    [][]string
	lines   []int
	skipped []int
}

func readTable(content string, options Options) (got table, err error) {
	r, err := Open(context.Background(), strings.NewReader(content), options)
	if err != nil {
		return got, err
	}
	defer r.Close()
	for at, column := range r.Columns {
		got.columns += strings.TrimSuffix(column.Name+":"+string(column.Kind), ":") + map[bool]string{true: "*"}[at == r.Key] + " "
	}
	got.columns = strings.TrimSpace(got.columns)
	err = r.Each(context.Background(), func(line int, row rows.Row) error {
		var cells []string
		for _, cell := range row {
			cells = append(cells, string(cell))
		}
		got.rows, got.lines = append(got.rows, cells), append(got.lines, line)
		return nil
	}, func(problem *Problem) error {
		got.skipped = append(got.skipped, problem.Line)
		return nil
	})
	return got, err
}

func TestTables(t *testing.T) {
	for _, c := range []struct {
		content        string
		mode           HeaderMode
		columns        string
		lines, skipped []int
	}{
		{"", HeaderAuto, "", nil, nil},
		{"13800000001\n13800000002\n", HeaderAuto, "column1:phone*", []int{1, 2}, nil},
		{"March report\n13800000001\n", HeaderAuto, "column1:phone*", []int{2}, nil},
		{"member\nu1\nu2\n", HeaderAuto, "member*", []int{2, 3}, nil},
		{"ann\nbo\n", HeaderAuto, "column1*", []int{1, 2}, nil},
		{"ann\nbo\n", HeaderYes, "ann*", []int{2}, nil},
		{"id\n1\n", HeaderNo, "column1*", []int{1, 2}, nil},
		{"u1,Ann\nu2,Bo\n", HeaderAuto, "column1* column2", []int{1, 2}, nil},
		{"age;job\n30;cook\n30;cook\n", HeaderAuto, "age job", []int{2, 3}, nil},
		{"a,a,,b\n1,2,3,4\n", HeaderAuto, "a* a_2 column3 b", []int{2}, nil},
		{"Report\n\n,name,to\n,Ann,ann@example.com\n", HeaderAuto, "name to:email*", []int{4}, nil},
		{"tel,userId\n13800000001,1\n1.38E+10,2\n13800000003\n13800000004,4,x\nN/A,5\n", HeaderAuto, "tel:phone userId*", []int{2, 6}, []int{3, 4, 5}},
	} {
		got, err := readTable(c.content, Options{Header: c.mode})
		if err != nil || got.columns != c.columns || !slices.Equal(got.lines, c.lines) || !slices.Equal(got.skipped, c.skipped) {
			t.Errorf("%q: got %+v, %v; want %s, lines %v, skipped %v", c.content, got, err, c.columns, c.lines, c.skipped)
		}
	}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// save writes a table in one of the ways that people do.
func save(t *testing.T, random *rand.Rand, lines [][]string) string {
	separator, end := oneOf(random, ",", ";", "\t"), oneOf(random, "\n", "\r\n", "\r")
	trailing := oneOf(random, "", "", separator)
	text := oneOf(random, "", "", "sep="+separator+end) + oneOf(random, "", "Customers"+end, "Customers, March"+separator+separator+end+end)
	for _, cells := range lines {
		var line strings.Builder
		out := csv.NewWriter(&line)
		out.Comma = rune(separator[0])
		if err := out.WriteAll([][]string{cells}); err != nil {
			t.Fatal(err)
		}
		text += strings.TrimSuffix(line.String(), "\n") + trailing + end + oneOf(random, "", "", "", end, separator+separator+end)
	}
	text = strings.TrimSuffix(text, oneOf(random, "", end))
	saved, err := oneOf(random, unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func TestAnyWayOfSavingReadsTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 300 {
		lines := [][]string{{"user_id", "note", "mobile", "email"}}
		var mobiles []string
		for at := range oneOf(random, 1, 2, 5, 20, 2*aheadRows) {
			mobiles = append(mobiles, fmt.Sprint(13800000000+random.IntN(1e8)))
			note := oneOf(random, "", "张三", "a, b", "a;b;c", "a\tb", "two\nlines", `5" "disk"`, "1,5")
			lines = append(lines, []string{fmt.Sprintf("%05d", at), note, mobiles[at], oneOf(random, "", "ann@example.com")})
		}
		saved := save(t, random, lines)
		got, err := readTable(saved, Options{})
		if err != nil || got.columns != "user_id* note mobile:phone email:email" || !slices.EqualFunc(got.rows, lines[1:], slices.Equal) {
			t.Fatalf("%.300q: got %s, %d rows, skipped %v, %v", saved, got.columns, len(got.rows), got.skipped, err)
		}
		if got, err := valuesOf(saved, Field{"cell_no", mobile.Kind}, Options{}); err != nil || got != strings.Join(mobiles, "|") {
			t.Fatalf("%.300q: got %.100s, %v", saved, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"id,mobile\n1,13800000001\n", "sep=;\r\"a\"\"\";b\r", "\xff\xfe1\x00", "Title\n\n,a\n,=\"1\"\n", "\"\"x\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		var problem *Problem
		got, err := readTable(content, Options{})
		if err != nil && !errors.As(err, &problem) || !slices.IsSorted(got.lines) {
			t.Fatalf("got %+v, %v", got, err)
		}
		for _, field := range []Field{mobile, email, userID} {
			err := EachValue(t.Context(), strings.NewReader(content), field, Options{}, func(value []byte) error {
				if len(value) == 0 || len(bytes.TrimSpace(value)) != len(value) {
					t.Errorf("%s: got %q", field.Name, value)
				}
				return nil
			})
			if err != nil && !errors.As(err, &problem) {
				t.Fatal(err)
			}
		}
	})
}
