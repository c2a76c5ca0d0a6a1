// Package decrypt reads the values of AES-encrypted fields, which are stored as Base64.
package decrypt

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"unicode/utf8"

	"crowdpick/internal/config"
)

var (
	errNotBase64 = errors.New("it is not Base64")
	errLength    = errors.New("its length does not fit the mode")
	errWrongKey  = errors.New("it was not encrypted with this key and mode, or is damaged")
)

// Field decrypts one field's values. It is not safe for concurrent use.
type Field struct {
	config       config.Field
	block        cipher.Block
	gcm          cipher.AEAD
	sealed, open []byte
}

// New makes a Field from a checked config.
func New(field config.Field) (*Field, error) {
	block, err := aes.NewCipher([]byte(field.AESKey))
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCM(block)
	return &Field{config: field, block: block, gcm: gcm}, err
}

// InPlace overwrites a stored value with its text. NULL and empty values stay so.
func (f *Field) InPlace(value []byte) (text []byte, err error) {
	if len(value) == 0 {
		return value, nil
	}
	if f.sealed, err = base64.StdEncoding.AppendDecode(f.sealed[:0], value); err != nil {
		return nil, errNotBase64
	}
	if f.config.AESMode == config.AESGCM {
		text, err = f.openGCM()
	} else {
		text, err = f.openBlocks()
	}
	// One wrong key in 256 leaves a valid padding, but hardly ever valid text before it.
	if err == nil && !utf8.Valid(text) {
		err = errWrongKey
	}
	if err != nil {
		return nil, err
	}
	return value[:copy(value, text)], nil
}

func (f *Field) openGCM() (_ []byte, err error) {
	nonce := f.gcm.NonceSize()
	if len(f.sealed) < nonce+f.gcm.Overhead() {
		return nil, errLength
	}
	if f.open, err = f.gcm.Open(f.open[:0], f.sealed[:nonce], f.sealed[nonce:], nil); err != nil {
		return nil, errWrongKey
	}
	return f.open, nil
}

func (f *Field) openBlocks() ([]byte, error) {
	const size = aes.BlockSize
	sealed, previous := f.sealed, []byte(f.config.AESIV)
	if f.config.AESMode == config.AESCBC && len(previous) == 0 && len(sealed) >= size {
		previous, sealed = sealed[:size], sealed[size:]
	}
	if len(sealed) == 0 || len(sealed)%size != 0 {
		return nil, errLength
	}
	f.open = append(f.open[:0], sealed...)
	for at := 0; at < len(sealed); at += size {
		block := f.open[at : at+size]
		f.block.Decrypt(block, block)
		if f.config.AESMode == config.AESCBC {
			subtle.XORBytes(block, block, previous)
			previous = sealed[at : at+size]
		}
	}
	last := f.open[len(f.open)-1:]
	end := len(f.open) - int(last[0])
	if last[0] == 0 || last[0] > size || bytes.Count(f.open[end:], last) != int(last[0]) {
		return nil, errWrongKey
	}
	return f.open[:end], nil
}
