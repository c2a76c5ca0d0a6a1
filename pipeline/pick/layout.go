package pick

import (
	"fmt"
	"path"
	"path/filepath"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// layout names a pick's files. No text of a user's is part of a name.
type layout struct{ config *config.Config }

// final is the package's file, the same for every attempt.
func (l layout) final(code model.PackageCode) string {
	return path.Join(l.config.PackageDir(), string(code)+".csv")
}

// staging is where one attempt uploads. A stalled upload of an earlier attempt cannot write into it.
func (l layout) staging(code model.PackageCode, attempt int) string {
	return fmt.Sprintf("%s.%d.part", l.final(code), attempt)
}

func (l layout) dropsDir() string { return filepath.Join(l.config.Server.DataDir, "drops") }

// drops is the side file that says whom a pick left out, and why.
func (l layout) drops(code model.PackageCode) string {
	return filepath.Join(l.dropsDir(), string(code)+".csv")
}
