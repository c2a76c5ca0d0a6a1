package executor

import (
	"encoding/base64"
	"strings"
	"testing"
)

// A payload that is accepted can be called back for, and names no file outside its folders.
func FuzzPayload(f *testing.F) {
	const known = `{"packageCode":"P1","callbackUrl":"http://crowdpick.test/","sql":"SELECT 1","selectFields":["id"],`
	for _, seed := range []string{known + `"ftpPath":"/p/P1.csv"}`, known + `"ftpPath":"/p/../x"}`, known + `"ftpPath":"/a","dropsSql":"x","dropsPath":"/a\r\nb"}`, `{}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		payload, err := DecodePayload(base64.StdEncoding.EncodeToString(text))
		if err != nil || checkPayload(payload) != nil {
			return
		}
		paths := []string{payload.FTPPath}
		if payload.DropsSQL != "" {
			paths = append(paths, payload.DropsPath)
		}
		for _, name := range paths {
			if !strings.HasPrefix(name, "/") || strings.Contains(name+"/", "/../") || strings.ContainsAny(name, "\r\n\x00") || payload.PackageCode == "" || payload.CallbackURL == "" {
				t.Fatalf("accepted %+v", payload)
			}
		}
	})
}
