package dedup

import (
	"testing"

	"crowdpick/internal/model"
)

func TestNormalSpelling(t *testing.T) {
	for _, c := range []struct {
		prefix      string
		kind        model.FieldKind
		value, want string
	}{
		{"+86", model.KindPhone, "+86 138-0000-1111", "13800001111"},
		{"+86", model.KindPhone, "(+86) 138 0000 1111", "13800001111"},
		{"+86", model.KindPhone, "（0086）138\u30000000–1111", "13800001111"},
		{"+86", model.KindPhone, "8613800000001", "13800000001"},
		{"+86", model.KindPhone, "86 199-0000-0001", "19900000001"},
		{"+86", model.KindPhone, "8612800000001", "8612800000001"},
		{"+86", model.KindPhone, "861380000000", "861380000000"},
		{"+86", model.KindPhone, "86138000000012", "86138000000012"},
		{"+86", model.KindPhone, "86138000000x1", "86138000000x1"},
		{"+39", model.KindPhone, "3931234567", "3931234567"},
		{"+1", model.KindPhone, "8613800000001", "8613800000001"},
		{"+86", model.KindPhone, "86001111", "86001111"},
		{"+86", model.KindPhone, "+1 (202) 555-0100", "+12025550100"},
		{"+86", model.KindPhone, "555-0100 x2", "5550100x2"},
		{"+86", model.KindPhone, " - ", ""},
		{"+1", model.KindPhone, "+1 (202) 555-0100", "2025550100"},
		{"", model.KindPhone, "+86 138", "+86138"},
		{"+86", model.KindEmail, " Ann.Lee+X@Example.COM\t", "ann.lee+x@example.com"},
		{"+86", model.KindEmail, "RenÉ@example.com", "rené@example.com"},
		{"+86", model.KindPlain, " Ann-1 ", " Ann-1 "},
		{"+86", model.KindSecret, "+86 X", "+86 X"},
	} {
		if got := string((Normalizer{c.prefix}).Append([]byte("Kept|"), c.kind, []byte(c.value))); got != "Kept|"+c.want {
			t.Errorf("%s %q at home in %q: got %q, want %q appended", c.kind, c.value, c.prefix, got, c.want)
		}
	}
}
