package model

// The audited outcomes of a reload.
const (
	AuditReloaded      AuditAction = "config.reloaded"
	AuditReloadRefused AuditAction = "config.refused"
)

// Reloaded answers a reload that has taken effect.
type Reloaded struct {
	// NeedRestart names the changed keys that keep their earlier values until a restart.
	NeedRestart []string `json:"needRestart"`
}
