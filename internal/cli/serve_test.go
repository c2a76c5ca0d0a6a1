package cli

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

// certificate CERT KEY writes a new self-signed certificate and its key.
func certificate(ts *testscript.TestScript, _ bool, args []string) {
	cert, key, err := testenv.SelfSigned()
	ts.Check(errors.Join(err, os.WriteFile(ts.MkAbs(args[0]), cert, 0o600), os.WriteFile(ts.MkAbs(args[1]), key, 0o600)))
}

func TestTheLogIsStructuredAndMasked(t *testing.T) {
	var text strings.Builder
	log := newLog(&text, config.Server{LogFormat: config.LogJSON, LogLevel: "warn"})
	log.Info("too slight")
	log.Warn("failed", "package", model.PackageCode("P123456789012"), "cause", errors.New("no mailbox ann@example.com"), "remark", "13800001111 is busy")
	var entry map[string]string
	if err := json.Unmarshal([]byte(text.String()), &entry); err != nil || entry["package"] != "P123456789012" || !strings.HasSuffix(entry["remark"], "is busy") {
		t.Errorf("the log is %s: %v", &text, err)
	}
	if strings.Contains(text.String(), "ann@") || strings.Contains(text.String(), "13800001111") {
		t.Errorf("the log holds personal data: %s", &text)
	}
}
