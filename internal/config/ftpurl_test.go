package config

import (
	"strings"
	"testing"
)

func TestFTPURLs(t *testing.T) {
	for url, want := range map[string]FTP{
		"ftp://files.example.com":                 {Addr: "files.example.com:21", User: "anonymous", Dir: "/", TLS: TLSNone},
		"ftps://me:a%2Fb@files.example.com/in/":   {Addr: "files.example.com:990", User: "me", Password: "a/b", Dir: "/in", TLS: TLSImplicit},
		"ftpes://me:pw@[::1]:2121/%E5%90%8D/../x": {Addr: "[::1]:2121", User: "me", Password: "pw", Dir: "/x", TLS: TLSExplicit},
	} {
		if got, err := ParseFTP(url); err != nil || *got != want {
			t.Errorf("%s: got %+v and %v, want %+v", url, got, err, want)
		}
	}
}

func TestBadFTPURLsAreRefusedWithoutTheirPassword(t *testing.T) {
	for _, text := range []string{"sftp://me:hunter2@example.com", "ftp://me:hunter2/x@example.com", "ftp://me:1#hunter2@example.com", "me:hunter2@example.com"} {
		if _, err := ParseFTP(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
