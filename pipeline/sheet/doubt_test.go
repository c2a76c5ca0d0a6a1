package sheet

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestDoubts(t *testing.T) {
	for content, words := range map[string]string{
		"Ann,,Oslo\nBo,13800000001,Rome\n":                   "first person",
		"Ann,unknown,Oslo\nBo,13800000001,Rome\n":            "first person",
		"Ismail,,Oslo,2026-03-01\nBo,b@example.com,Rome,\n":  "first person",
		"Ann,Oslo\nBo,Rome\n":                                "first person",
		"ann.lee\nbo1\ncy2\n":                                "first person",
		"ann.lee\nbo@example.com\n":                          "first person",
		"admin\n1001\n1002\n":                                "first person",
		"13800000001,13800000002\n13800000003,13800000004\n": "several phones",
		"13800000001;13800000002;13800000003":                "several phones",
		"N/A\n13800000001\n":                                 "",
		"ann.lee\nbo.ek\n":                                   "",
		"First Name,Town\nAnn,Oslo\n":                        "",
		"who,reach\nAnn,13800000001\n":                       "",
		"job,years\ncook,3\n":                                "",
		"号码\n13800000001\n":                                  "",
	} {
		r, err := Open(t.Context(), strings.NewReader(content), Options{})
		must(t, err)
		if (r.Doubt == nil) != (words == "") || !strings.Contains(fmt.Sprint(r.Doubt), words) {
			t.Errorf("%q: got %v, want %q", content, r.Doubt, words)
		}
	}
}

func TestWhatIsNoPerson(t *testing.T) {
	for _, c := range []struct {
		content        string
		lines, skipped []int
	}{
		{"user_id\n1\n2\nTotal: 2\n", []int{2, 3}, []int{4}},
		{" user_id\n-------\n 1\n 2\n 3\n 4\n(4 rows)\n", []int{3, 4, 5, 6}, []int{2, 7}},
		{"ann.lee\nbo.ek\nSent by the help desk\n", []int{1, 2}, []int{3}},
		{"u1\nu2\n```\n", []int{1, 2}, []int{3}},
		{"user_id,sum\n,$\n1,5\n,6\n", []int{3, 4}, []int{2}},
		{"u1\nu2\n共2条\n", []int{1, 2}, []int{3}},
		{"Exported 2026-03-01 10:00\nRows: 2\n1001\n1002\n", []int{3, 4}, nil},
		{"Exported by,ann@example.com\nRows,2\nuser_id,\n1,\n2,\n", []int{4, 5}, nil},
		{"Source,CRM\nFilter,lapsed\nuser_id\n1\n2\n", []int{4, 5}, nil},
		{"Our members\nlogin\nann\nbo\n", []int{3, 4}, nil},
		{"ann\nuser\nismail\n", []int{1, 2, 3}, nil},
		{"user_id,name\n1,Ann\nTotal: 1,\n", []int{2}, []int{3}},
		{"name\nAnn Lee\nBo\nCount Basie\n", []int{2, 3, 4}, nil},
		{"exported,13800000001\nnew,13800000002\n", []int{1, 2}, nil},
		{"13800000001 13800000002\n13800000003/13800000004\n13800000005\n", []int{3}, []int{1, 2}},
		{"user_id\n1\n2\"\n'3'\no'neil\n", []int{2, 5}, []int{3, 4}},
		{"name,tel\n\"Ann,13800000001\nBo,13800000002\nCy\",13800000003\nDi,13800000004\n", []int{5}, []int{2}},
		{"user_id,address\n1,\"12 High St\nOslo, Norway\"\n", []int{2}, nil},
		{"tel,card\n13800000001,1.10101E+17\n13800000002,1.5E+3\n", []int{3}, []int{2}},
	} {
		got, err := readTable(c.content, Options{})
		if err != nil || !slices.Equal(got.lines, c.lines) || !slices.Equal(got.skipped, c.skipped) {
			t.Errorf("%q: got %+v, %v; want lines %v, skipped %v", c.content, got, err, c.lines, c.skipped)
		}
	}
	_, err := valuesOf("1\n2\n(2 rows)\n", userID, Options{})
	wantProblem(t, err, 3, "footer")
	if got, err := valuesOf("X1\nX2\nX3 Pro\n27\"\n", Field{Name: "device"}, Options{}); got != `X1|X2|X3 Pro|27"` || err != nil {
		t.Errorf("values that are no ids: got %q, %v", got, err)
	}
}

func TestRoundedAndHiddenInAWorkbook(t *testing.T) {
	file := excelize.NewFile()
	for at, row := range [][]any{
		{"mobile", "card"},
		{13800000001, int64(110101199003071000)},
		{13800000002, "110101199003071000"},
		{13800000003, "hidden"},
		{13800000004, int64(6222021234567890)},
		{13800000005, int64(100000000000000)},
	} {
		must(t, file.SetSheetRow("Sheet1", fmt.Sprint("A", at+2), &row))
	}
	must(t, file.SetRowVisible("Sheet1", 5, false))
	got, err := readTable(saved(t, file), Options{WorkDir: t.TempDir()})
	if err != nil || !slices.Equal(got.lines, []int{4, 7}) || !slices.Equal(got.skipped, []int{3, 5, 6}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheNamedEncodingIsObeyed(t *testing.T) {
	if _, err := valuesOf("1\n张", userID, Options{Encoding: "gbk"}); !strings.Contains(fmt.Sprint(err), "not valid gbk") {
		t.Errorf("got %v", err)
	}
	// These two bytes are also the UTF-8 of ³.
	if got, err := valuesOf("\xc2\xb3\n", userID, Options{Encoding: "gbk"}); got != "鲁" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
