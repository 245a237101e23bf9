package airspace

import (
	"context"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Receipt returns one of the project's receipts, with what the feed has added to it.
func (s *Service) Receipt(ctx context.Context, caller scope.Caller, id string) (receipt.Reply, error) {
	if err := caller.Require(scope.Read); err != nil {
		return receipt.Reply{}, err
	}
	record, issued, err := s.visibleReceipt(ctx, caller, id)
	if err != nil {
		return receipt.Reply{}, err
	}
	return s.receiptReply(ctx, record, issued)
}

func (s *Service) receiptReply(ctx context.Context, record ReceiptRecord, issued receipt.Receipt) (reply receipt.Reply, err error) {
	route, err := s.Store.Route(ctx, record.Tenant, record.RouteID)
	switch {
	case err != nil:
		return reply, err
	case route == nil:
		return reply, fault.Missing("route %q", record.RouteID)
	case route.isWithdrawn():
		reply.Revoked = &receipt.Revocation{Reason: string(route.State)}
	case route.Uncleared:
		reply.Revoked = &receipt.Revocation{Reason: "uncleared"}
	case issued.RouteVersion < route.ReplacedAt:
		reply.Revoked = &receipt.Revocation{Reason: "replaced", ReplacedBy: route.ReceiptID}
	}
	reply.Signed = record.Signed
	reply.Status, err = s.Ledger.ReceiptStatus(ctx, record.Tenant, record.EventID, record.ID)
	return reply, err
}

// Export gives an auditor a receipt with all that is needed to prove it again with no server.
func (s *Service) Export(ctx context.Context, caller scope.Caller, id string) (export receipt.Export, err error) {
	if err := caller.Require(scope.Audit); err != nil {
		return export, err
	}
	record, issued, err := s.visibleReceipt(ctx, caller, id)
	if err != nil {
		return export, err
	}
	if export.Evidence, err = s.evidence(ctx, record, issued); err != nil {
		return export, err
	}
	// The proof is read first, so that the status cannot be from before the sealing that it proves.
	if export.Inclusion, err = s.Ledger.Proof(ctx, record.Tenant, record.EventID); err != nil {
		return export, err
	}
	export.Reply, err = s.receiptReply(ctx, record, issued)
	return export, err
}

func (s *Service) visibleReceipt(ctx context.Context, caller scope.Caller, id string) (record ReceiptRecord, issued receipt.Receipt, err error) {
	found, err := s.Store.Receipt(ctx, caller.Tenant, id)
	if err != nil {
		return record, issued, err
	}
	if found == nil || !sees(caller, found.Project) {
		return record, issued, fault.Missing("receipt %q", id)
	}
	if err := wire.Unmarshal(found.Receipt, &issued); err != nil {
		return record, issued, fmt.Errorf("read receipt %s: %w", id, err)
	}
	return *found, issued, nil
}

// evidence gathers the stored versions that a receipt cites.
func (s *Service) evidence(ctx context.Context, record ReceiptRecord, issued receipt.Receipt) (*receipt.Evidence, error) {
	evidence := &receipt.Evidence{Policy: record.Evidence.Policy, Salt: record.Evidence.Salt}
	evidence.CorridorUse = issued.Proof.CorridorUse

	own := Version{ID: issued.RouteID, Version: issued.RouteVersion}
	routes, err := s.Store.RouteVersions(ctx, record.Tenant, append(record.Evidence.Neighbours, own))
	if err != nil {
		return nil, err
	}
	for _, route := range routes {
		if route.ID == own.ID {
			evidence.Flight = route.Flight
			continue
		}
		neighbour := route.Neighbour()
		neighbour.Overdue = slices.Contains(record.Evidence.Overdue, neighbour.RouteID)
		evidence.Neighbours = append(evidence.Neighbours, neighbour)
	}

	if tiles := issued.Proof.Terrain; tiles != nil {
		if evidence.Ground, err = s.Store.CitedTerrain(ctx, record.Tenant, tiles.TileIDs, record.Evidence.TerrainBlocks); err != nil {
			return nil, err
		}
	}

	var cited []Version
	for _, structure := range issued.Proof.Structures {
		cited = append(cited, Version{ID: structure.ID, Version: structure.Version})
	}
	structures, err := s.Store.StructureVersions(ctx, record.Tenant, cited)
	for _, structure := range structures {
		evidence.Structures = append(evidence.Structures, structure.Placed)
	}
	return evidence, err
}

// Policy returns the policy in force.
func (s *Service) Policy(ctx context.Context, caller scope.Caller) (PolicyInForce, error) {
	if err := caller.Require(scope.Read); err != nil {
		return PolicyInForce{}, err
	}
	return s.Store.Policy(ctx, caller.Tenant)
}
