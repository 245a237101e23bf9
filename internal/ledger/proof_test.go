package ledger_test

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/seal"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func TestProofsHoldAcrossGrowthAndKeyRotation(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	db, reader := instance.Database.DB, instance.As(t, ann)
	apptest.Refused(t, http.StatusNotFound, reader, http.MethodGet, "/v1/ledger/checkpoint", nil)
	var kept []ledger.Checkpoint
	for _, count := range []int{1, 6, 14} {
		feed := instance.StartFeed(t) // each has a key of its own
		noteAtOnce(t, db, ann, count)
		instance.AwaitFeed(t)
		feed.Stop()
		kept = append(kept, apptest.Get[ledger.Checkpoint](t, reader, "/v1/ledger/checkpoint"))
	}
	keys := apptest.Get[signing.KeySet](t, reader, "/.well-known/jwks.json")

	for _, checkpoint := range kept {
		earlier, err := seal.OpenCheckpoint(keys, checkpoint.Token)
		if err != nil {
			t.Fatal(err)
		}
		consistency := apptest.Get[seal.Consistency](t, reader, fmt.Sprint("/v1/ledger/consistency?from=", earlier.Size))
		if _, err := consistency.Verify(keys, earlier); err != nil {
			t.Errorf("from size %d: %v", earlier.Size, err)
		}
		earlier.Root[0] ^= 1
		if _, err := consistency.Verify(keys, earlier); err == nil {
			t.Errorf("from size %d: another root is consistent too", earlier.Size)
		}
	}
	for _, event := range apptest.Events(t, reader) {
		if event.Project != ann.Project {
			continue
		}
		proof := apptest.Get[seal.Proof](t, reader, fmt.Sprint("/v1/ledger/proofs/", event.Position))
		if _, err := proof.Verify(keys); err != nil || proof.Entry.ID != event.ID {
			t.Errorf("position %d: %v", event.Position, err)
		}
	}
	apptest.Refused(t, http.StatusUnprocessableEntity, reader, http.MethodGet, "/v1/ledger/consistency?from=999", nil)
	apptest.Refused(t, http.StatusUnprocessableEntity, reader, http.MethodGet, "/v1/ledger/consistency", nil)
}

func TestAReceiptsProofVerifiesOfflineAndAChangedOneDoesNot(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	instance.StartFeed(t)
	operator := instance.Agent(t, "ops", "ann")
	booking, other := apptest.Book(t, operator), apptest.Book(t, operator)
	instance.AwaitFeed(t)
	keys := apptest.Get[signing.KeySet](t, operator, "/.well-known/jwks.json")
	reply := apptest.Get[receipt.Reply](t, operator, "/v1/receipts/"+booking.ReceiptID)
	path := fmt.Sprint("/v1/ledger/proofs/", *reply.Position)

	proof := apptest.Get[seal.Proof](t, operator, path)
	indented, _ := wire.MarshalIndent(proof)
	if err := wire.Unmarshal(indented, &proof); err != nil {
		t.Fatal(err)
	}
	if err := proof.VerifyReceipt(keys, booking.ReceiptID, reply.ContentHash); err != nil {
		t.Fatal(err)
	}
	if proof.VerifyReceipt(keys, other.ReceiptID, receiptOf(t, operator, other).ContentHash) == nil {
		t.Error("the proof holds for another receipt")
	}
	byReceiptKey, _ := seal.OpenCheckpoint(keys, proof.Checkpoint)
	for name, change := range map[string]func(*seal.Proof){
		"position":    func(p *seal.Proof) { p.Entry.Position++ },
		"commit time": func(p *seal.Proof) { p.Entry.CommittedAt = p.Entry.CommittedAt.Add(1000) },
		"path":        func(p *seal.Proof) { p.Path[0][0] ^= 1 },
		"signer":      func(p *seal.Proof) { p.Checkpoint, _ = instance.Parts.ReceiptKey.Sign(byReceiptKey) },
	} {
		changed := apptest.Get[seal.Proof](t, operator, path)
		if change(&changed); changed.VerifyReceipt(keys, booking.ReceiptID, reply.ContentHash) == nil {
			t.Errorf("the proof holds with another %s", name)
		}
	}
}

func TestAProofIsOnlyForThoseWhoMaySeeTheEntry(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	instance.StartFeed(t)
	commit(t, instance.Database.DB, newEvent(ann, "private", event.ForAgent), newEvent(ann, "shared", event.ForProject))
	owner, rival := instance.As(t, ann), instance.Agent(t, "rival", "ann")
	instance.AwaitFeed(t)
	paths := map[string]string{}
	for _, event := range apptest.Events(t, owner) {
		paths[event.SubjectID] = "/v1/ledger/proofs/" + strconv.FormatInt(event.Position, 10)
	}
	apptest.Get[seal.Proof](t, owner, paths["private"])
	apptest.Get[seal.Proof](t, instance.Admin, paths["shared"])
	apptest.Refused(t, http.StatusNotFound, instance.Admin, http.MethodGet, paths["private"], nil)
	for _, path := range []string{paths["shared"], "/v1/ledger/proofs/0", "/v1/ledger/proofs/999", "/v1/ledger/proofs/x"} {
		apptest.Refused(t, http.StatusNotFound, rival, http.MethodGet, path, nil)
	}
}
