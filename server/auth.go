package server

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// tokens finds callers by the hash of their secret, so the time a lookup takes tells nothing of any secret.
type tokens map[[sha256.Size]byte]model.Caller

func loadTokens(cfg *config.Config) (tokens, error) {
	configured := cfg.Tokens
	if len(configured) == 0 {
		secret, err := adminSecret(cfg.Server.AdminTokenPath())
		if err != nil {
			return nil, fmt.Errorf("the admin token: %w", err)
		}
		configured = []config.Token{{Name: "admin", Role: model.RoleAdmin, Secret: config.Secret(secret)}}
	}
	known := tokens{}
	for _, token := range configured {
		known[sha256.Sum256([]byte(token.Secret))] = model.Caller{Name: token.Name, Role: token.Role}
	}
	return known, nil
}

// adminSecret reads the token that an earlier start made, or makes it.
func adminSecret(path string) (string, error) {
	stored, err := os.ReadFile(path)
	if secret := strings.TrimSpace(string(stored)); secret != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	secret := rand.Text()
	return secret, os.WriteFile(path, []byte(secret+"\n"), 0o600)
}

// admit finds the caller of a request, and refuses one whose role does not cover needed.
func (t tokens) admit(request *http.Request, needed model.Role) (model.Caller, error) {
	scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	caller, known := t[sha256.Sum256([]byte(strings.TrimSpace(secret)))]
	switch {
	case !strings.EqualFold(scheme, "Bearer") || secret == "":
		return caller, model.Errorf(model.CodeUnauthorized, "no token was sent; add the header \"Authorization: Bearer TOKEN\"")
	case !known:
		return caller, model.Errorf(model.CodeUnauthorized, "the token is not one of this server's; take one from its config, or from admin.token in its data folder")
	case !caller.Role.Covers(needed):
		return caller, model.Errorf(model.CodeForbidden, "this needs the role %s, and the token %s has the role %s", needed, model.Quote(caller.Name), caller.Role)
	}
	return caller, nil
}
