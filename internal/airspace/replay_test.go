package airspace_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func (s sky) keys() signing.KeySet {
	return apptest.Get[signing.KeySet](s.t, s.Admin, "/.well-known/jwks.json")
}

func (s sky) export(route airspace.Route) receipt.Export {
	s.t.Helper()
	return apptest.Get[receipt.Export](s.t, s.Admin, "/v1/receipts/"+route.ReceiptID+"/export")
}

func (s sky) verifiedExport(route airspace.Route) receipt.Receipt {
	s.t.Helper()
	issued, err := s.export(route).Verify(s.keys())
	if err != nil {
		s.t.Fatal(err)
	}
	return issued
}

func TestAnExportProvesItselfAndNoAlterationSurvives(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.StartFeed(t)
	s.addZone(zone.Layer{Outline: site{10.004, 10.002}.square(100)})
	neighbour := s.book(s.kestrel, here.crossing(0, 100))
	route := s.book(s.orbital, here.crossing(87, 100))
	s.do(s.kestrel, "cancel", neighbour)
	s.AwaitFeed(t)

	if export := s.export(route); !export.Confirmed || export.Inclusion == nil || len(export.Evidence.Neighbours) != 1 {
		t.Fatalf("the export is incomplete: %+v", export)
	}
	s.verifiedExport(route)
	for mention, alter := range map[string]func(*receipt.Export){
		"content_hash":      func(e *receipt.Export) { e.Receipt = wire.Raw(`{"note":1,` + string(e.Receipt[1:])) },
		"different receipt": func(e *receipt.Export) { e.Token = neighbour.Token },
		"policy":            func(e *receipt.Export) { e.Evidence.Policy = wire.Raw(`{"note":1,` + string(e.Evidence.Policy[1:])) },
		"flight":            func(e *receipt.Export) { e.Evidence.Flight.Path[1].HeightMM++ },
		"altered":           func(e *receipt.Export) { e.Evidence.Neighbours[0].Flight.Path[0].TimeMS++ },
		"removed":           func(e *receipt.Export) { e.Evidence.Neighbours = nil },
		"position":          func(e *receipt.Export) { *e.Position++ },
		"confirmed":         func(e *receipt.Export) { e.Confirmed = false },
		"committed_at":      func(e *receipt.Export) { *e.CommittedAt = e.CommittedAt.Add(-time.Hour) },
		"archive_sha256":    func(e *receipt.Export) { e.ArchiveSHA256 = e.ContentHash },
		"zone":              func(e *receipt.Export) { e.Evidence.Structures = nil },
		"did not issue":     func(e *receipt.Export) { e.Inclusion = s.export(neighbour).Inclusion },
	} {
		export := s.export(route)
		alter(&export)
		if _, err := export.Verify(s.keys()); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("want an error that mentions %q, got %v", mention, err)
		}
	}
}

func TestVerifyingRerunsTheGeometry(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.book(s.kestrel, here.crossing(0, 100))
	route := s.book(s.orbital, here.crossing(87, 130))
	export, issued := s.export(route), s.verifiedExport(route)

	// A faulty server grants the route though its neighbour is a metre too close, and signs that.
	for i := range export.Evidence.Neighbours[0].Flight.Path {
		export.Evidence.Neighbours[0].Flight.Path[i].HeightMM += 1000
	}
	var err error
	if issued.Proof, err = receipt.NewProof(issued.Proof.Rules, issued.Proof.Terms, *export.Evidence); err != nil {
		t.Fatal(err)
	}
	if export.Signed, err = issued.Sign(s.Parts.ReceiptKey); err != nil {
		t.Fatal(err)
	}
	if _, err := export.Verify(s.keys()); err == nil || !strings.Contains(err.Error(), "separation") {
		t.Errorf("the unsafe grant gave %v", err)
	}
}

func TestAnOperatorLearnsNothingOfAnotherOperatorsRoute(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	theirs := s.book(s.kestrel, here.crossing(0, 100))
	own := s.book(s.orbital, here.crossing(87, 100))
	ownReceipt := "/v1/receipts/" + own.ReceiptID
	secrets := []string{"kestrel", theirs.Vehicle.ID, fmt.Sprint(theirs.Trajectory[0].Lat)}

	for _, path := range []string{"/v1/world", "/v1/world?as_of=" + own.ReceiptID, "/v1/routes", ownReceipt} {
		reply := string(apptest.Get[wire.Raw](t, s.orbital, path))
		if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(reply, secret) }) {
			t.Errorf("%s tells of the other route: %s", path, reply)
		}
	}
	if reply := apptest.Get[wire.Raw](t, s.orbital, ownReceipt); strings.Contains(string(reply), theirs.RouteID) {
		t.Errorf("the receipt names the other route: %s", reply)
	}
	next := s.book(s.orbital, here.crossing(87, 200))
	if slices.Contains(s.verifiedExport(next).Proof.Neighbours, s.verifiedExport(own).Proof.Neighbours[0]) {
		t.Error("one neighbour has the same hash in two receipts")
	}
	for _, path := range []string{"/v1/routes/" + theirs.RouteID, "/v1/receipts/" + theirs.ReceiptID, "/v1/world?as_of=" + theirs.ReceiptID} {
		apptest.Refused(t, http.StatusNotFound, s.orbital, http.MethodGet, path, nil)
	}
	apptest.Refused(t, http.StatusForbidden, s.orbital, http.MethodGet, ownReceipt+"/export", nil)

	hasDistances := func(sample airspace.Sample) bool { return sample.HorizontalM != nil }
	forOperator := apptest.Get[airspace.SeparationChart](t, s.orbital, ownReceipt+"/separation").Samples
	forAuditor := apptest.Get[airspace.SeparationChart](t, s.Admin, ownReceipt+"/separation").Samples
	if slices.ContainsFunc(forOperator, hasDistances) || !slices.ContainsFunc(forAuditor, hasDistances) {
		t.Error("distances belong in the auditor's chart alone")
	}
	if slices.ContainsFunc(forOperator, func(sample airspace.Sample) bool { return sample.Margin < 1 }) {
		t.Errorf("the chart dips under the minimum: %+v", forOperator)
	}
}

func TestTheWorldIsRebuiltAtATimeAReceiptOrAPosition(t *testing.T) {
	s := newSky(t)
	first := s.book(s.kestrel, site{10, 10}.crossing(0, 100))
	zone := s.addZone(zone.Layer{Outline: site{20, 20}.square(100)}).Zones[0]
	second := s.book(s.orbital, site{11, 11}.crossing(0, 100))
	s.do(s.kestrel, "cancel", first)
	apptest.Post[airspace.Removed](t, s.Admin, "/v1/zones/"+zone.ID+"/remove", nil)

	wantWorld := func(asOf string, ids ...string) {
		t.Helper()
		var got []string
		for cursor, more := "", true; more; more = cursor != "" {
			world := apptest.Get[airspace.World](t, s.Admin, "/v1/world?limit=1&as_of="+asOf+"&cursor="+cursor)
			for _, route := range world.Routes {
				got = append(got, route.RouteID)
			}
			for _, zone := range world.Zones {
				got = append(got, zone.ID)
			}
			cursor = world.Cursor
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(ids))) {
			t.Errorf("as of %q the world holds %v, want %v", asOf, got, ids)
		}
	}
	wantWorld("", second.RouteID)
	wantWorld(first.ReceiptID, first.RouteID)
	wantWorld(second.ReceiptID, first.RouteID, zone.ID, second.RouteID)

	s.StartFeed(t)
	s.AwaitFeed(t)
	s.Advance(5 * 365 * 24 * time.Hour)
	wantWorld("")
	wantWorld(first.UpdatedAt.Add(-time.Microsecond).Format(time.RFC3339Nano))
	wantWorld(second.UpdatedAt.Add(-time.Microsecond).Format(time.RFC3339Nano), first.RouteID, zone.ID)
	wantWorld(second.ReceiptID, first.RouteID, zone.ID, second.RouteID)
	wantWorld(fmt.Sprint(*s.export(first).Position+1), first.RouteID, zone.ID)
	apptest.Refused(t, http.StatusUnprocessableEntity, s.Admin, http.MethodGet, "/v1/world?as_of=yesterday", nil)
	apptest.Refused(t, http.StatusNotFound, s.Admin, http.MethodGet, "/v1/world?as_of=9999", nil)
}
