package config

import (
	"cmp"
	"crypto/aes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// AESMode is how a field's blocks are chained.
type AESMode string

// The AES modes.
const (
	AESECB AESMode = "ecb"
	AESCBC AESMode = "cbc"
	AESGCM AESMode = "gcm"
)

// Field says how one column of a source is treated.
type Field struct {
	Kind model.FieldKind `toml:"kind"`
	// AESKey and AESIV hold raw bytes once the config is checked.
	AESKey  Secret  `toml:"aes_key"`
	AESMode AESMode `toml:"aes_mode"`
	// AESIV is the one IV of all values in CBC. Without it, each value begins with its own.
	AESIV Secret `toml:"aes_iv"`
}

func (f *Field) settle(check *checker, key string) {
	if f.AESKey != "" || f.AESMode != "" {
		f.Kind, f.AESMode = cmp.Or(f.Kind, model.KindSecret), cmp.Or(f.AESMode, AESECB)
		check.add(model.OneOf(key+".aes_mode", "mode", f.AESMode, []AESMode{AESECB, AESCBC, AESGCM}))
		check.keyBytes(key+".aes_key", &f.AESKey, "16, 24 or 32", 16, 24, 32)
	}
	if f.AESIV != "" && f.AESMode != AESCBC {
		check.fail(key+".aes_iv", `belongs to aes_mode = "cbc"; remove it`)
	} else if f.AESIV != "" {
		check.keyBytes(key+".aes_iv", &f.AESIV, "16", aes.BlockSize)
	}
	check.add(model.OneOf(key+".kind", "kind", f.Kind, model.PersonalKinds))
}

// keyBytes resolves a secret to the bytes that it spells.
func (c *checker) keyBytes(key string, secret *Secret, wanted string, lengths ...int) {
	if !c.secret(key, secret) {
		return
	}
	raw, err := []byte(*secret), error(nil)
	if text, ok := strings.CutPrefix(string(*secret), "hex:"); ok {
		raw, err = hex.DecodeString(text)
	} else if text, ok := strings.CutPrefix(string(*secret), "base64:"); ok {
		raw, err = base64.StdEncoding.DecodeString(text)
	}
	if err != nil || !slices.Contains(lengths, len(raw)) {
		c.fail(key, `must be %s bytes; write them as text, or after "hex:" or "base64:"`, wanted)
	}
	*secret = Secret(raw)
}

// FieldKind gives the kind that any source gives a field of this name. Where they disagree, secret
// hides the most and wins.
func (c *Config) FieldKind(name string) model.FieldKind {
	kind := model.KindPlain
	for _, source := range c.Sources {
		kind = max(kind, source.Fields[name].Kind)
	}
	return kind
}
