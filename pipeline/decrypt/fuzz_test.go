package decrypt

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"slices"
	"testing"
	"unicode/utf8"

	"crowdpick/internal/config"
)

// Any text that the standard library encrypts comes back, and nothing else gives bytes that are not text.
func FuzzInPlace(f *testing.F) {
	for _, seed := range []string{"13800000001", "0123456789abcdef", "AAAAAAAAAAAAAAAAAAAAAA==", "北京\x01"} {
		f.Add(seed)
	}
	const key, iv = "0123456789abcdef", "fedcba9876543210"
	block, _ := aes.NewCipher([]byte(key))
	gcm, _ := cipher.NewGCMWithRandomNonce(block)
	f.Fuzz(func(t *testing.T, text string) {
		padding := aes.BlockSize - len(text)%aes.BlockSize
		padded := append([]byte(text), bytes.Repeat([]byte{byte(padding)}, padding)...)
		ecb, cbc := bytes.Clone(padded), append([]byte(iv), padded...)
		for part := range slices.Chunk(ecb, aes.BlockSize) {
			block.Encrypt(part, part)
		}
		cipher.NewCBCEncrypter(block, []byte(iv)).CryptBlocks(cbc[len(iv):], padded)
		for mode, sealed := range map[config.AESMode][]byte{config.AESECB: ecb, config.AESCBC: cbc, config.AESGCM: gcm.Seal(nil, nil, []byte(text), nil)} {
			field, err := New(config.Field{AESKey: key, AESMode: mode})
			if err != nil {
				t.Fatal(err)
			}
			if got, err := field.InPlace([]byte(text)); err == nil && !utf8.Valid(got) {
				t.Fatalf("%s gave %q", mode, got)
			}
			got, err := field.InPlace(base64.StdEncoding.AppendEncode(nil, sealed))
			if (err == nil) != utf8.ValidString(text) || err == nil && string(got) != text {
				t.Fatalf("%s gave %q, %v", mode, got, err)
			}
		}
	})
}
