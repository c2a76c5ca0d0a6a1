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

func TestMaskText(t *testing.T) {
	for text, want := range map[string]string{
		"mobile = '+86 (138) 0000-1111' OR 13800002222":   "mobile = '+86****1111' OR 138****2222",
		"email LIKE 'ann@%' OR email = 'bob@example.com'": "email LIKE 'a****@%' OR email = 'b****@example.com'",
		"at > '2026-12-25 10:00:00' AND n IN (1, 20000)":  "at > '2026-12-25 10:00:00' AND n IN (1, 20000)",
	} {
		if got := MaskText(text); got != want {
			t.Errorf("%s is masked as %s, want %s", text, got, want)
		}
	}
}
