package receipt

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Verify checks a receipt's hash and token and, if the export has evidence, proves it again by the
// rules that it names and checks its place in the ledger. It returns the receipt only if all of that holds.
func (e Export) Verify(keys signing.KeySet) (Receipt, error) {
	return e.verify(keys, rules.All)
}

func (e Export) verify(keys signing.KeySet, known rules.Catalogue) (Receipt, error) {
	receipt, err := e.verifySignature(keys)
	if err != nil {
		return Receipt{}, err
	}
	named, err := known.NamedBy(receipt.Proof.Rules, receipt.formatNumber())
	if err == nil && e.Evidence != nil {
		err = receipt.proveAgain(*e.Evidence, named)
	}
	if err == nil && e.Inclusion != nil {
		err = e.verifyInclusion(keys, receipt.ID)
	}
	if err == nil && e.ArchiveSHA256 != "" {
		err = e.verifyArchiveHash()
	}
	if err != nil {
		return Receipt{}, err
	}
	return receipt, nil
}

// verifyInclusion also holds the unsigned position and time, which are what people read, to the proved entry.
func (e Export) verifyInclusion(keys signing.KeySet, receiptID string) error {
	if err := e.Inclusion.VerifyReceipt(keys, receiptID, e.ContentHash); err != nil {
		return err
	}
	entry := e.Inclusion.Entry
	if !e.Confirmed || e.Position == nil || *e.Position != entry.Position {
		return fmt.Errorf("confirmed or position was altered: the ledger has this commit at position %d", entry.Position)
	}
	if e.CommittedAt == nil || !e.CommittedAt.Equal(entry.CommittedAt) || e.CommitTimeEstimated != entry.CommitTimeEstimated {
		return fmt.Errorf("committed_at was altered: the ledger has %s", entry.CommittedAt.Format(time.RFC3339Nano))
	}
	return nil
}

// verifyArchiveHash writes the archived object again, which holds the signed part alone.
func (r Reply) verifyArchiveHash() error {
	canonical, err := signing.Canonical(r.Receipt)
	if err != nil {
		return err
	}
	object, err := wire.Marshal(Signed{Receipt: canonical, ContentHash: r.ContentHash, Token: r.Token})
	if err == nil && (!r.Archived || signing.SHA256(object) != r.ArchiveSHA256) {
		return errors.New("archived or archive_sha256 was altered: they do not describe this receipt's object")
	}
	return err
}

func (s Signed) verifySignature(keys signing.KeySet) (receipt Receipt, err error) {
	if s.Receipt.Kind() != '{' {
		return receipt, errors.New(`there is no "receipt" object; save the whole reply of GET /v1/receipts/{id}`)
	}
	digest, err := hash("", s.Receipt)
	if err != nil {
		return receipt, err
	}
	if digest != s.ContentHash {
		return receipt, errors.New("the receipt was altered: it does not hash to content_hash")
	}
	var claims Claims
	if err := keys.Verify(s.Token, signing.ForReceipts, &claims); err != nil {
		return receipt, err
	}
	if err := wire.Unmarshal(s.Receipt, &receipt); err != nil {
		return receipt, fmt.Errorf("read the receipt: %w", err)
	}
	if claims.ReceiptSHA256 != digest || claims.ReceiptID != receipt.ID || claims.RouteID != receipt.RouteID {
		return receipt, errors.New("the token was signed for a different receipt")
	}
	return receipt, nil
}

// proveAgain checks that the evidence is what the receipt cites, and that it leads to the same results.
func (r Receipt) proveAgain(evidence Evidence, named rules.Catalogue) error {
	cited, err := NewProof(nil, r.Proof.Terms, evidence)
	switch {
	case err != nil:
		return err
	case cited.PolicySHA256 != r.Proof.PolicySHA256:
		return errors.New("the evidence holds a different policy from the one that the receipt cites")
	case cited.FlightSHA256 != r.Proof.FlightSHA256 || !r.Grant.matches(evidence.Flight):
		return errors.New("the evidence holds a different flight from the one that was granted")
	case !slices.Equal(cited.Neighbours, r.Proof.Neighbours):
		return errors.New("a neighbour in the evidence was altered, added or removed")
	case !slices.Equal(cited.Structures, r.Proof.Structures):
		return errors.New("a zone or corridor in the evidence was altered, added or removed")
	case !slices.Equal(cited.CorridorUse, r.Proof.CorridorUse):
		return errors.New("the corridor use in the evidence was altered")
	case !reflect.DeepEqual(cited.Terrain, r.Proof.Terrain):
		return errors.New("the terrain in the evidence was altered, added or removed")
	}
	judged, err := evidence.Case(r.Proof.Terms)
	if err != nil {
		return err
	}
	proof := named.Judge(judged)
	if failures := proof.Failures(); len(failures) > 0 {
		return fmt.Errorf("the flight was granted, yet it fails the %s rule: it %s", failures[0].Rule, failures[0].Detail)
	}
	sameFinding := func(a, b rules.Result) bool { return a.Rule == b.Rule && a.Status == b.Status }
	if !slices.EqualFunc(proof.Results, r.Proof.Rules, sameFinding) {
		return errors.New("the rules give different results from those in the receipt")
	}
	return nil
}

// matches reports whether the judged geometry is the granted one. Converting degrees again can
// round differently on another machine, so it allows for that.
func (g Grant) matches(judged flight.Flight) bool {
	const roundingMM = 5
	near := func(a, b geometry.Ground) bool { return a.DistanceMM(b) <= roundingMM }
	samePoint := func(a, b geometry.Point) bool {
		sameGround := near(a.Ground, b.Ground)
		a.Ground = b.Ground
		return sameGround && a == b
	}
	samePrism := func(a, b geometry.Prism) bool {
		sameOutline := slices.EqualFunc(slices.Concat(a.Area.Rings...), slices.Concat(b.Area.Rings...), near)
		return sameOutline && near(a.Area.Centre, b.Area.Centre) && b.Area.RadiusMM >= a.Area.RadiusMM-roundingMM &&
			a.LowerMM == b.LowerMM && a.UpperMM == b.UpperMM &&
			a.StartMS == b.StartMS && a.EndMS == b.EndMS && a.ExtraUncertaintyMS == b.ExtraUncertaintyMS
	}
	prisms, err := flight.PrismsOf(g.Volumes)
	granted := flight.New(g.Trajectory, prisms, g.TimeUncertaintyS)
	return err == nil && granted.UncertaintyMS == judged.UncertaintyMS &&
		slices.EqualFunc(granted.Path, judged.Path, samePoint) && slices.EqualFunc(granted.Prisms, judged.Prisms, samePrism)
}
