package model

import "errors"

// FailureKind says what ended a failed attempt.
type FailureKind string

// The kinds of failure.
const (
	FailureError     FailureKind = "error"
	FailureTimeout   FailureKind = "timeout"
	FailureCancelled FailureKind = "cancelled"
)

// FailureCode is the stable "stage.cause" that opens each failure remark of ours, such as "ftp.timeout".
type FailureCode string

// Failure is a fault met while working: on an outside system or the local disk.
type Failure struct {
	Code FailureCode
	// Passing is true if the same work may well succeed later, as after a lost connection.
	Passing bool
	Cause   error
}

func (f *Failure) Error() string { return string(f.Code) + ": " + f.Cause.Error() }

func (f *Failure) Unwrap() error { return f.Cause }

// Passing wraps a fault that may go away by itself.
func Passing(code FailureCode, cause error) *Failure {
	return &Failure{Code: code, Passing: true, Cause: cause}
}

// Lasting wraps a fault that stays until somebody mends it.
func Lasting(code FailureCode, cause error) *Failure {
	return &Failure{Code: code, Cause: cause}
}

// IsPassing reports whether err holds a Failure that may go away by itself.
func IsPassing(err error) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && failure.Passing
}

// IsLasting reports whether err holds a Failure that stays. An error that is no Failure is neither passing nor lasting.
func IsLasting(err error) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && !failure.Passing
}

// MayPass ends the text of a passing failure whose code does not tell that it is one, so that a strategy can.
const MayPass = "; this may pass"
