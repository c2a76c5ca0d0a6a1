// Package model holds the types that every other package shares: what the API
// sends, the state tables and the error codes. It imports nothing of ours.
package model

import (
	"errors"
	"fmt"
	"net/http"
)

// ErrorCode says which kind of refusal an Error is, so that callers need not match on text.
type ErrorCode string

// The error codes of the API.
const (
	CodeInvalid      ErrorCode = "invalid"
	CodeUnauthorized ErrorCode = "unauthorized"
	CodeForbidden    ErrorCode = "forbidden"
	CodeNotFound     ErrorCode = "not_found"
	// CodeRemoved is for a file or details that retention has removed, while their record is kept.
	CodeRemoved     ErrorCode = "removed"
	CodeWrongMethod ErrorCode = "wrong_method"
	CodeConflict    ErrorCode = "conflict"
	CodeTooLarge    ErrorCode = "too_large"
	CodeUnavailable ErrorCode = "unavailable"
	CodeInternal    ErrorCode = "internal"
)

var httpStatuses = map[ErrorCode]int{
	CodeInvalid:      http.StatusBadRequest,
	CodeUnauthorized: http.StatusUnauthorized,
	CodeForbidden:    http.StatusForbidden,
	CodeNotFound:     http.StatusNotFound,
	CodeRemoved:      http.StatusNotFound,
	CodeWrongMethod:  http.StatusMethodNotAllowed,
	CodeConflict:     http.StatusConflict,
	CodeTooLarge:     http.StatusRequestEntityTooLarge,
	CodeUnavailable:  http.StatusServiceUnavailable,
	CodeInternal:     http.StatusInternalServerError,
}

// HTTPStatus is the status that the API answers this code with.
func (c ErrorCode) HTTPStatus() int { return httpStatuses[c] }

// Error is a refused request. Its message names the cause and the remedy.
type Error struct {
	Code    ErrorCode `json:"code"`
	Message string    `json:"message"`
	// Field is the request's key at fault, so that a form can mark it.
	Field string `json:"field,omitempty"`
	// Overlap is set on a second push: at most so many of its people are in the earlier ones.
	Overlap *int64 `json:"overlap,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// ErrorBody is the JSON of every failed request.
type ErrorBody struct {
	Error *Error `json:"error"`
}

// Errorf makes an Error.
func Errorf(code ErrorCode, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid refuses one field of a request.
func Invalid(field, format string, args ...any) *Error {
	return &Error{Code: CodeInvalid, Field: field, Message: field + ": " + fmt.Sprintf(format, args...)}
}

// CodeOf gives the code of the Error within err, CodeInternal for any other error, and "" for nil.
func CodeOf(err error) ErrorCode {
	if err == nil {
		return ""
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return CodeInternal
}

// Overtaken reports whether a step was refused because its record has since changed or gone.
func Overtaken(err error) bool {
	code := CodeOf(err)
	return code == CodeConflict || code == CodeNotFound
}
