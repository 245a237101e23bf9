// Package format1 recognises retries of writes that were stored in format 1.
//
// That format digested a request's Go value: its fields in the order of their
// declaration, with the defaults of the time filled in. This package has copies of
// those types and defaults, so that the real ones are free to change. Never edit them.
package format1

import (
	"crypto/sha256"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// An input turns a request, as it is sent today, into the value that format 1 digested.
type input func(sent wire.Raw) (any, error)

var (
	text = decoded[string]

	inputs = map[string]input{
		"remember":             checked[rememberRequest],
		"rulebook.change":      decoded[map[string]wire.Raw],
		"routes.plan":          checked[planRequest],
		"routes.commit":        list(text),
		"routes.extend":        list(text, decoded[extendRequest]),
		"routes.activate":      list(text, text),
		"routes.complete":      list(text, text),
		"routes.cancel":        list(text, text),
		"routes.outcome":       list(text, decoded[outcome]),
		"commands.acknowledge": list(text),
		"zones.add":            list(decoded[zonesRequest]),
		"zones.authorise":      list(text, decoded[authorisation]),
		"corridors.add":        list(decoded[corridorRequest]),
		"structures.remove":    list(text, text),
		"episodes.file":        list(checked[report]),
		"episodes.import":      list(checked[reports]),
		"demo.race":            decoded[bool],
		"demo.reset":           decoded[any],
		"demo.broker.failed":   text,
		"demo.broker.healthy":  text,
	}

	errNotInFormat1 = errors.New("format 1 had no such request")
)

// Digest returns the digest that format 1 stored for request. It is nil if no such
// request could be made then, as when it uses a field that was added later.
func Digest(request once.Request) []byte {
	convert, known := inputs[request.Operation]
	if !known {
		return nil
	}
	value, err := convert(request.Sent)
	if err != nil {
		return nil
	}
	identity, err := json.Marshal([]any{request.Project, request.Agent, request.Operation, value},
		json.Deterministic(true), jsontext.ReorderRawObjects(true), json.OmitZeroStructFields(true))
	if err != nil {
		return nil
	}
	digest := sha256.Sum256(identity)
	return digest[:]
}

// decoded is the input of an operation that digested its request as it came.
func decoded[T any](sent wire.Raw) (any, error) {
	var request T
	err := json.Unmarshal(sent, &request, json.RejectUnknownMembers(true))
	return request, err
}

// checked is the input of an operation that first trimmed its request and filled in defaults.
func checked[T interface{ checked() (any, error) }](sent wire.Raw) (any, error) {
	request, err := decoded[T](sent)
	if err != nil {
		return nil, err
	}
	return request.(T).checked()
}

// list is the input of an operation that digested several values, such as an id and a body.
func list(parts ...input) input {
	return func(sent wire.Raw) (_ any, err error) {
		var elements []wire.Raw
		if json.Unmarshal(sent, &elements) != nil || len(elements) != len(parts) {
			return nil, errNotInFormat1
		}
		values := make([]any, len(parts))
		for i, convert := range parts {
			if values[i], err = convert(elements[i]); err != nil {
				return nil, err
			}
		}
		return values, nil
	}
}

func trim(texts ...*string) {
	for _, text := range texts {
		*text = strings.TrimSpace(*text)
	}
}

func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
