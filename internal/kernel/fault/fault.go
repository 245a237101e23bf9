// Package fault holds the errors that a caller may see. Any other error is an
// internal one, and transports redact it.
package fault

import (
	"errors"
	"fmt"
)

// Kind is the class of a fault. Each transport maps kinds to its own statuses.
type Kind int

// The kinds, from the caller's mistakes to ours.
const (
	Internal        Kind = iota
	Malformed            // the request cannot be parsed
	Invalid              // it parses, but breaks a rule
	Unauthenticated      // no valid credential
	Forbidden            // the credential lacks a role or names another scope
	NotFound             // absent, or not the caller's to see
	Conflict             // at odds with what is stored
	TooLarge
	WrongMediaType
	RateLimited
	TimedOut
	Unavailable // may succeed later, unchanged
)

// Error is a failure described for the caller.
type Error struct {
	Kind Kind
	// Code is stable, so programs may branch on it.
	Code string
	// Detail names the cause and, where there is one, the remedy.
	Detail string
	// Extra holds more members for the reply, such as the evidence of a refusal.
	Extra map[string]any
	// Cause is for the log alone.
	Cause error
}

// New returns a fault with a formatted detail.
func New(kind Kind, code, format string, args ...any) *Error {
	return &Error{Kind: kind, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Field reports a bad input field, as in Field("vehicle.id", "is required").
func Field(name, format string, args ...any) *Error {
	return New(Invalid, "invalid_input", "%s %s", name, fmt.Sprintf(format, args...))
}

// TooLong refuses a field for its size.
func TooLong(field string, bytes, maxBytes int) *Error {
	return Field(field, "is %d bytes long; the limit is %d", bytes, maxBytes)
}

// Missing reports something absent or hidden, as in Missing("route %q", id).
func Missing(format string, args ...any) *Error {
	return New(NotFound, "not_found", "%s was not found", fmt.Sprintf(format, args...))
}

// With adds a member to the reply.
func (e *Error) With(name string, value any) *Error {
	if e.Extra == nil {
		e.Extra = map[string]any{}
	}
	e.Extra[name] = value
	return e
}

// Because records the underlying error without showing it to the caller.
func (e *Error) Because(cause error) *Error {
	e.Cause = cause
	return e
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Detail + ": " + e.Cause.Error()
	}
	return e.Detail
}

func (e *Error) Unwrap() error { return e.Cause }

// From returns the fault in err's chain, or a redacted internal one.
func From(err error) *Error {
	if found, ok := errors.AsType[*Error](err); ok {
		return found
	}
	return New(Internal, "internal", "the server failed; its log has the cause").Because(err)
}

// Is reports whether err is a fault with the given code.
func Is(err error, code string) bool {
	found, ok := errors.AsType[*Error](err)
	return ok && found.Code == code
}
