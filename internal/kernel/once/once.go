// Package once makes a retried write happen once.
//
// A write saves its reply under its idempotency key in the transaction that
// does the work. There is no "in progress" state, so a crash cannot leave a key
// stuck, and an uncertain commit is settled by looking the key up.
package once

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const maxKeyBytes = 256

// Request identifies one write. Keys are tenant-wide and permanent.
type Request struct {
	Tenant string
	Key    string
	// Digest covers the project, agent, operation and input.
	Digest []byte
	// CallID tells this call's own commit from an earlier call's.
	CallID uuid.UUID
}

// NewRequest checks key and binds it to what is being asked. Fill in the
// input's defaults first, so that spelling one out is the same request.
func NewRequest(caller scope.Caller, key, operation string, input any) (Request, error) {
	key, err := wire.Label("idempotency_key", key, maxKeyBytes)
	if err != nil {
		return Request{}, err
	}
	identity, err := json.Marshal([]any{caller.Project, caller.Agent, operation, input},
		json.Deterministic(true), jsontext.ReorderRawObjects(true), json.OmitZeroStructFields(true))
	if err != nil {
		return Request{}, fmt.Errorf("digest the request: %w", err)
	}
	digest := sha256.Sum256(identity)
	return Request{Tenant: caller.Tenant, Key: key, Digest: digest[:], CallID: uuid.New()}, nil
}

// Saved is what a committed write left under its key.
type Saved struct {
	Digest []byte
	CallID uuid.UUID
	Reply  []byte
}

// Log finds saved replies. It returns nil for an unused key.
type Log interface {
	SavedReply(ctx context.Context, tenant, key string) (*Saved, error)
}

// Saver is the part of a transaction that saves a reply. A saved reply is
// permanent, so it must hold no secret and nothing that `forget` should erase.
type Saver interface {
	SaveReply(request Request, reply any) error
}

// Flag is embedded in a reply to tell a replay from a first answer.
type Flag struct {
	IdempotentReplay bool `json:"idempotent_replay"`
}

// MarkReplayed sets the flag.
func (f *Flag) MarkReplayed() { f.IdempotentReplay = true }

type replayable[T any] interface {
	*T
	MarkReplayed()
}

// Do returns the reply saved for request, or else runs write, whose transaction
// must call SaveReply. Put checks that depend on the clock inside write, so
// that a replay still succeeds later.
func Do[T any, P replayable[T]](ctx context.Context, log Log, request Request, write func() (T, error)) (T, error) {
	saved, err := log.SavedReply(ctx, request.Tenant, request.Key)
	switch {
	case err != nil:
		return *new(T), err
	case saved != nil:
		return replay[T, P](request, saved)
	}
	return Try[T, P](ctx, log, request, write)
}

// Try is Do for a write that is cheap to attempt again. It looks for a saved
// reply only if write fails, which spares a new request one round trip.
func Try[T any, P replayable[T]](ctx context.Context, log Log, request Request, write func() (T, error)) (T, error) {
	written, err := write()
	if err == nil {
		return written, nil
	}
	// The write may have failed only because it has already happened: in an earlier
	// or a parallel call, or in this one with the acknowledgement lost.
	saved, lookupErr := log.SavedReply(ctx, request.Tenant, request.Key)
	switch {
	case saved != nil:
		return replay[T, P](request, saved)
	case lookupErr != nil && fault.From(err).Kind != fault.Unavailable:
		// A refusal would tell the caller that nothing has landed, which is not known.
		return *new(T), lookupErr
	}
	return *new(T), err
}

func replay[T any, P replayable[T]](request Request, saved *Saved) (reply T, err error) {
	if !bytes.Equal(saved.Digest, request.Digest) {
		return reply, fault.New(fault.Conflict, "idempotency_mismatch",
			"idempotency key %q belongs to a different request; use a new key", request.Key)
	}
	if err := wire.Unmarshal(saved.Reply, &reply); err != nil {
		return reply, fmt.Errorf("read the saved reply: %w", err)
	}
	if saved.CallID != request.CallID {
		P(&reply).MarkReplayed()
	}
	return reply, nil
}
