package formula

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
)

const sample = `{"id":9007199254740993,"long":123456789012345678901234567890,"price":12345678901234567.89,"name":"安","none":null,
	"a":{"b":"x"},"items":[{"n":1},{"n":5},{}]}`

func evaluate(event, text string) (string, error) {
	f, err := Compile("condition", text)
	if err != nil {
		return "", err
	}
	decoded, _ := new(Decoder).Decode([]byte(event))
	fields, _ := decoded.(map[string]any)
	var scope Scope
	scope.Set(fields, time.Date(2030, 3, 1, 9, 0, 0, 0, time.UTC))
	value, err := scope.Value(f)
	if err != nil {
		return "", err
	}
	encoded, err := Encode(value, 1<<20)
	return string(encoded), err
}

func TestValues(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a.b == 'x' && name != ''": "true", "gone.x.y != ''": "null", "none != ''": "null", "a.b.c != 1": "null", "!(gone == 1)": "null",
		"gone not in [1]": "null", "gone > 1 || a.b == 'x'": "true", "gone > 1 && a.b == 'y'": "false", "gone == nil": "true", "a?.b != null": "true",
		"gone ?? 7": "7", "upper(gone)": "null", "items[9].n": "null", "items[-2].n": "5", "gone ? 1 : 2": "2",
		"id == 9007199254740993": "true", "id == 9007199254740992": "false", "id in [9007199254740992]": "false", "id + 1": "9007199254740994",
		"long == 123456789012345678901234567890": "true", "long < 123456789012345678901234567891": "true", "-long < -123456789012345678901234567889": "true",
		"name == '安' && long % 100 == 90": "true", "string(long)": `"123456789012345678901234567890"`, "price": "12345678901234567.89",
		"9223372036854775807 + 1": "9223372036854775808", "int('0090071992547409930')": "90071992547409930", "7 / 2": "3.5",
		"any(items, .n > 4)": "true", "all(items, .n > 0)": "null", "all(items, .n > 1)": "false", "none(items, .n > 9)": "null", "sum(items, .n)": "6", "map(items, .n ?? #index)": "[1,5,2]",
		"let x = a.b; x + x": `"xx"`, "3 in 1..5": "true", "name[0:1] matches '^安$'": "true", "join(split('a,b', ','), '-')": `"a-b"`,
		"now() - date('2030-03-01') > duration('8h')": "true", "{k: len(items), t: trim(' x ')}": `{"k":3,"t":"x"}`,
	} {
		if got, err := evaluate(sample, text); got != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestRefusalsAndBounds(t *testing.T) {
	t.Parallel()
	event := `{"s":"` + strings.Repeat("x", 500_000) + `","l":[0` + strings.Repeat(",0", 5000) + `]}`
	for text, want := range map[string]string{
		"a == 1 &&\n  b == )": "line 2, column 8", "a && readFile('x')": "column 6", "repeat('x', 9)": "no function", "1..9999999": "only after in",
		"date('a', 'b', 'Asia/Shanghai')": "cannot take 3", "s matches s": "in quotes", "s matches '('": "missing closing", strings.Repeat("a||", 3000) + "a": "over 8 KiB",
		strings.Repeat("1<(", 40) + "1" + strings.Repeat(")<2", 40): "parts", "any(l, any(l, any(l, # > 0)))": "too many steps", "replace(s, '', s)": "too many steps",
		"map(l, s + s)": "too many steps", "map(l, $env)": "too much", "s > 1": "compares text with a number", "1 / l[0]": "by zero",
	} {
		if _, err := evaluate(event, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s gives %v; want %q", text, err, want)
		}
	}
}

// FuzzFormula holds the decoder to encoding/json, and any expression to a result that is JSON or an error.
func FuzzFormula(f *testing.F) {
	f.Add(sample, "long + id > 0 ? map(items, .n) : a['b'][1:]")
	f.Add(`{"a":"\u00e9\n","a":-0.5e3}`, "let x = a; [x ** 2, round(x)]")
	f.Add(`{"a":1} x`, "a ==")
	f.Fuzz(func(t *testing.T, event, text string) {
		if got, err := evaluate(event, text); err == nil && !json.Valid([]byte(got)) {
			t.Fatalf("%s gives %s, which is no JSON", text, got)
		}
		value, err := new(Decoder).Decode([]byte(event))
		if err != nil {
			return
		}
		read := func(text []byte) (value any) {
			decoder := json.NewDecoder(bytes.NewReader(text))
			if decoder.UseNumber(); !json.Valid(text) || decoder.Decode(&value) != nil {
				t.Fatalf("%q is no JSON", text)
			}
			return value
		}
		again, err := Encode(value, 1<<30)
		if want := read([]byte(event)); err != nil || !strings.Contains(event, "-0") && !reflect.DeepEqual(read(again), want) {
			t.Fatalf("%q comes back as %q, %v", event, again, err)
		}
	})
}
