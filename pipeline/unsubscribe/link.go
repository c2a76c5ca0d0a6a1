package unsubscribe

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/store"
)

// LinkPath is where links lead, and LinkParameter holds their token.
const (
	LinkPath      = "/unsubscribe"
	LinkParameter = "t"
)

// errBadLink refuses a token that this data folder did not seal.
var errBadLink = model.Errorf(model.CodeNotFound, "this link is not whole, or not ours; copy all of it from the message")

// sealer encrypts and signs tokens. Their nonce follows from their content, so a batch that is sent again is the same.
type sealer struct {
	aead     cipher.AEAD
	nonceKey []byte
}

func newSealer(stored *store.Store) (s sealer, _ error) {
	secret, err := stored.LinkKey()
	if err != nil {
		return s, err
	}
	keys, err := hkdf.Key(sha256.New, secret, nil, "unsubscribe links", 2*sha256.Size)
	if err != nil {
		return s, err
	}
	block, badKey := aes.NewCipher(keys[:sha256.Size])
	aead, badMode := cipher.NewGCM(block)
	return sealer{aead, keys[sha256.Size:]}, errors.Join(badKey, badMode)
}

func (s sealer) seal(content []byte) string {
	sum := hmac.New(sha256.New, s.nonceKey)
	sum.Write(content)
	nonce := slices.Clip(sum.Sum(nil)[:s.aead.NonceSize()])
	return base64.RawURLEncoding.EncodeToString(s.aead.Seal(nonce, nonce, content, nil))
}

func (s sealer) open(token string) ([]byte, error) {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(token)
	if err != nil || len(sealed) < s.aead.NonceSize() {
		return nil, errBadLink
	}
	content, err := s.aead.Open(nil, sealed[:s.aead.NonceSize()], sealed[s.aead.NonceSize():], nil)
	if err != nil {
		return nil, errBadLink
	}
	return content, nil
}

// Link is what a token holds. That of a test has no Value.
type Link struct {
	Value string
	Type  model.MessageType
}

// URL gives the link with which a person unsubscribes from a message of a type, or from all.
func (u *Unsubscribes) URL(link Link) string {
	token := u.links.seal([]byte(string(model.UnsubscribedFrom(link.Type)) + "\x00" + strings.TrimSpace(link.Value)))
	return u.PublicURL() + LinkPath + "?" + LinkParameter + "=" + token
}

// Links gives a push's way to make links. A row's type counts only if the push takes it from a column.
func (u *Unsubscribes) Links(messaging model.Messaging) func(string, model.MessageType) string {
	return func(value string, kind model.MessageType) string {
		if messaging.TypeColumn == "" {
			kind = messaging.Type
		}
		return u.URL(Link{Value: value, Type: kind})
	}
}

// TestLink stands in for a link in a test message, and unsubscribes nobody.
func (u *Unsubscribes) TestLink(string, model.MessageType) string { return u.URL(Link{}) }

// Open reads a token, and changes nothing.
func (u *Unsubscribes) Open(token string) (Link, error) {
	content, err := u.links.open(token)
	kind, value, _ := strings.Cut(string(content), "\x00")
	return Link{Value: value, Type: model.MessageType(kind)}, err
}

// Follow unsubscribes the person of a link.
func (u *Unsubscribes) Follow(link Link) error {
	if link.Value == "" {
		return nil
	}
	_, err := u.add(model.ByLink, model.Unsubscribe{Value: link.Value, Type: link.Type, Origin: model.ViaLink})
	return err
}
