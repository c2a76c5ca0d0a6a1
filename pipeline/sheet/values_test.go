package sheet

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"crowdpick/internal/model"
)

var (
	mobile = Field{"mobile", model.KindPhone}
	email  = Field{"email", model.KindEmail}
	userID = Field{"user_id", model.KindPlain}
)

// valuesOf joins the values with |.
func valuesOf(content string, field Field, options Options) (string, error) {
	var values []string
	err := EachValue(context.Background(), strings.NewReader(content), field, options, func(value []byte) error {
		values = append(values, string(value))
		return nil
	})
	return strings.Join(values, "|"), err
}

func TestValues(t *testing.T) {
	const two = "13800000001|13800000002"
	for _, c := range []struct {
		name, content string
		field         Field
		want          string
	}{
		{"empty", "", mobile, ""},
		{"blank", "\ufeff\r\n,,\n", mobile, ""},
		{"header only", "id,Mobile\n", mobile, ""},
		{"other header only", "phone\n", mobile, ""},
		{"bare", "13800000001\n13800000002", mobile, two},
		{"lone CR", "13800000001\r\r13800000002\r", mobile, two},
		{"other header", "号码\n13800000001\n13800000002\n", mobile, two},
		{"titles", "Phone blacklist\nExported 2026-03-01 10:00:00\n\nnumber\n13800000001\n13800000002\n", mobile, two},
		{"title with a comma", "Blacklist, March\nmobile\n13800000001\n13800000002\n", mobile, two},
		{"title as wide as the table", "Made by,Ann\nid,tel\n1,13800000001\n2,13800000002\n", mobile, two},
		{"trailing separators", "13800000001,\n13800000002;;\n", mobile, two},
		{"tabs as padding", "mobile\n\t13800000001\n13800000002\t\n", mobile, two},
		{"sep line", "sep=|\r\nid|mobile\r\n1|13800000001\r\n2|13800000002\r\n", mobile, two},
		{"decimal commas", "sum;mobile\n1,5;13800000001\n2,5;13800000002\n", mobile, two},
		{"by look", "1001,Ann,13800000001\n1002,Bo,13800000002\n", mobile, two},
		{"dates are no phones", "2026-03-01,13800000001\n2026-03-02,13800000002\n", mobile, two},
		{"kept as text", "13800000001.0\n'13800000002\n=\"13800000003\"\n\"=\"\"01012345678\"\"\"", mobile, two + "|13800000003|01012345678"},
		{"placeholders", "NULL\n13800000001\nn/a\n-\n13800000002\n", mobile, two},
		{"spelling is left alone", "+86 138-0000-0001\n", mobile, "+86 138-0000-0001"},
		{"pasted marks", "\u202d13800000001\u202c\n\u00a013800000002\n", mobile, two},
		{"joined files", "mobile\n13800000001\n\ufeffmobile\n13800000002\n", mobile, two},
		{"emails", "Address\nA@example.com\n b@example.org \n", email, "A@example.com|b@example.org"},
		{"plain first line", "ann\nbo\n", userID, "ann|bo"},
		{"plain other header", "uid\n7\n", userID, "uid|7"},
		{"plain title", "Our list\n User ID\n007\n=\"008\"\nNULL\n", userID, "007|008|NULL"},
		{"values above the name", "1\n2\nuser_id\n3\n", userID, "1|2|user_id|3"},
		{"quotes", "note,user-id\n\"a,\n\"\"b\"\"\", \"x,1\" \n,2\n", userID, "x,1|2"},
		{"gaps", "user_id,mobile\n1,\n,13800000001\n2,\n", userID, "1|2"},
		{"UTF-16", "\xff\xfe1\x00\r\x00\n\x002\x00", userID, "1|2"},
	} {
		if got, err := valuesOf(c.content, c.field, Options{}); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func wantProblem(t *testing.T, err error, line int, words string) {
	t.Helper()
	var problem *Problem
	if !errors.As(err, &problem) || problem.Line != line || !strings.Contains(problem.Message, words) {
		t.Errorf("got %v, want %q on line %d", err, words, line)
	} else if strings.Contains(problem.Message, "13800000001") || strings.Contains(problem.Message, "ann@") {
		t.Errorf("not masked: %v", err)
	}
}

func TestProblems(t *testing.T) {
	for _, c := range []struct {
		content string
		field   Field
		line    int
		words   string
	}{
		{"1.38E+10\n13800000001\n", mobile, 1, "rounded"},
		{"id;tel\n1;1,38E+10\n", mobile, 2, "rounded"},
		{"1\n1.10101E+17\n", userID, 2, "rounded"},
		{"1001.0\n", userID, 1, "decimals"},
		{"\"1,001\"\n", userID, 1, "thousands"},
		{"１３８００００００００\n13800000002\n", mobile, 1, "not a phone"},
		{"#REF!\n13800000002\n", mobile, 1, "not a phone"},
		{"id,mobile\n1,13800000001\nTotal,13800000001\n", mobile, 3, "totals"},
		{"Ann 13800000001\n13800000002\n", mobile, 1, "not a phone"},
		{"138O0000001\n13800000002\n", mobile, 1, "not a phone"},
		{"13800000001 13800000002\n", mobile, 1, "not a phone"},
		{"<html>Not found</html>\n", mobile, 1, "not a phone"},
		{"user_id\n100001\n", mobile, 1, "does not look like phones"},
		{"ann.example.com\nbo@example.com\n", email, 1, "not an email"},
		{"bo@example.com\nAnn <ann@example.com>\n", email, 2, "not an email"},
		{"note,mobile\n\"a\r\nb\",13800000001\n\nc\n", mobile, 5, "only 1 of"},
		{"1\n2\n3,4\n5\n", userID, 3, "2 columns"},
		{strings.Repeat("1\n", 300) + "3;4\n", userID, 301, "2 columns"},
		{strings.Repeat("1\n", 300) + "3\t4\n", userID, 301, "tab"},
		{"home,work\n13800000001,13800000002\n", mobile, 1, `both "home" and "work"`},
		{"13800000001,13800000002\n", mobile, 1, "look like phones"},
		{"mobile,Mobile\n13800000001,\n", mobile, 1, "both named"},
		{"usr_id,name\n1,Ann\n", userID, 1, `did you mean "usr_id"`},
		{"1,13800000001\n", userID, 1, "no header"},
		{"user_id|name\n1|Ann\n", userID, 1, "among other words"},
		{"1\n\"2\n3\n", userID, 2, "never closed"},
		{"1\n\"2\"3\n", userID, 2, "closing quote"},
		{"1\n\xd5\xc5\n", userID, 2, "files.encoding"},
		{"\ufeff1\n\xd5\xc5\n", userID, 2, "files.encoding"},
		{"1\x00\n\x00", userID, 1, "files.encoding"},
		{"1\n" + strings.Repeat("2", 2*MaxLineBytes), userID, 2, "longer than 1 MiB"},
		{strings.Repeat("1,", MaxColumns+1), userID, 1, "more than 1024 columns"},
		{oleMagic + "rest", userID, 0, ".xls"},
		{zipMagic + "rest", userID, 0, "damaged"},
	} {
		t.Run(c.words, func(t *testing.T) {
			_, err := valuesOf(c.content, c.field, Options{WorkDir: t.TempDir()})
			wantProblem(t, err, c.line, c.words)
		})
	}
}

func TestEncodingOption(t *testing.T) {
	for _, content := range []string{"\xd5\xc5\n", "\ufeff张\n"} {
		if got, err := valuesOf(content, userID, Options{Encoding: "gbk"}); got != "张" || err != nil {
			t.Errorf("%q: got %q, %v", content, got, err)
		}
	}
	_, err := valuesOf("1", userID, Options{Encoding: "klingon"})
	wantProblem(t, err, 0, "not a known encoding")
}

func TestOthersErrorsComeBack(t *testing.T) {
	ignore := func([]byte) error { return nil }
	for _, failure := range []error{io.ErrUnexpectedEOF, fmt.Errorf("transfer: %w", io.EOF)} {
		for _, start := range []string{"", "138", zipMagic + "and more", strings.Repeat("13800000001\n", 100_000) + "138"} {
			content := io.MultiReader(strings.NewReader(start), iotest.ErrReader(failure))
			if err := EachValue(t.Context(), content, mobile, Options{WorkDir: t.TempDir()}, ignore); !errors.Is(err, failure) {
				t.Errorf("after %d bytes: got %v, want %v", len(start), err, failure)
			}
		}
	}
	if err := EachValue(t.Context(), strings.NewReader("1"), userID, Options{}, func([]byte) error { return io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("use's error became %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := EachValue(ctx, bytes.NewReader(phones(5000)), mobile, Options{}, func([]byte) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled read gave %v", err)
	}
}

// Each byte of a record in turn is the last in the buffer.
func TestRecordsAcrossReads(t *testing.T) {
	const tail = "\"a\"\"张\"\r\nb\r\n\"c\"d"
	for shift := range len(tail) + 1 {
		blank := MaxLineBytes - shift
		got, err := valuesOf("1\n"+strings.Repeat(" ", blank-1)+"\n"+tail, userID, Options{})
		if wantProblem(t, err, 5, "closing quote"); got != `1|a"张|b` {
			t.Errorf("shift %d: got %q", shift, got)
		}
	}
}

func phones(count int) (list []byte) {
	for at := range count {
		list = fmt.Appendf(list, "%d\n", 13800000000+at)
	}
	return list
}

func TestNoAllocationPerLine(t *testing.T) {
	allocations := func(list []byte) float64 {
		return testing.AllocsPerRun(1, func() {
			if err := EachValue(t.Context(), bytes.NewReader(list), mobile, Options{}, func([]byte) error { return nil }); err != nil {
				t.Fatal(err)
			}
		})
	}
	if few, many := allocations(phones(1000)), allocations(phones(200_000)); many > few+5000 {
		t.Errorf("%v allocations for 1,000 lines, %v for 200,000", few, many)
	}
}

func BenchmarkMillionPhones(b *testing.B) {
	list := phones(1_000_000)
	b.Run("EachValue", func(b *testing.B) {
		for b.Loop() {
			if err := EachValue(b.Context(), bytes.NewReader(list), mobile, Options{}, func([]byte) error { return nil }); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("Scanner", func(b *testing.B) {
		for b.Loop() {
			for lines := bufio.NewScanner(bytes.NewReader(list)); lines.Scan(); {
				_ = bytes.TrimSpace(lines.Bytes())
			}
		}
	})
}
