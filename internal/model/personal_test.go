package model

import "testing"

func TestMask(t *testing.T) {
	for kind, cases := range map[FieldKind]map[string]string{
		KindPlain:  {"13800001111": "13800001111"},
		KindPhone:  {"13800001111": "138****1111", "5550100": "****00", "110": "****", "": ""},
		KindEmail:  {"ann@example.com": "a****@example.com", "李雷@example.com": "李****@example.com", "no address": "****", "@ann": "****"},
		KindSecret: {"made-up@110101199001011234": "****"},
	} {
		for value, want := range cases {
			if got := kind.Mask(value); got != want {
				t.Errorf("%s %q: got %q, want %q", kind, value, got, want)
			}
		}
	}
}
