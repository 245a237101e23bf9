package api

import (
	"context"
	"math"
	"net/http"
	"strconv"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/seal"
	"github.com/fleetline/fleetline/internal/ledger"
)

func ledgerRoutes() []Route {
	since := Parameter{"since", `A cursor from an earlier reply, or "latest". Without one, reading starts at the beginning.`}
	paging := []Parameter{since, {"limit", "From 1 to 1000; 100 by default."}}
	return []Route{{
		Method: http.MethodGet, Path: "/v1/events", Function: FunctionGeneral, Role: scope.Read, Query: paging,
		Summary: "List the events that the caller may see, oldest first",
		Handler: afterCursor((*ledger.Log).Events),
	}, {
		// No function serves this one: on AWS, API Gateway holds the sockets.
		Method: http.MethodGet, Path: StreamPath, Role: scope.Read, Unhurried: true,
		Query:   []Parameter{{"since", `A cursor. Without this parameter, the first message must be {"since": CURSOR}.`}},
		Summary: "Follow events over a WebSocket, whose messages are pages of /v1/events",
		Handler: Raw("application/json", streamEvents),
	}, {
		Method: http.MethodGet, Path: "/v1/ledger/checkpoint", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Get the tenant's newest signed checkpoint",
		Handler: answer(func(ctx context.Context, c *Call) (ledger.Checkpoint, error) {
			return c.Ledger.Checkpoint(ctx, c.Caller.Tenant)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/ledger/consistency", Function: FunctionGeneral, Role: scope.Read,
		Query:   []Parameter{{"from", "The size of the earlier checkpoint."}},
		Summary: "Prove that the ledger still begins with what an earlier checkpoint signed",
		Handler: answer(func(ctx context.Context, c *Call) (seal.Consistency, error) {
			from, err := c.QueryInt("from", 0, 1, math.MaxInt)
			if err != nil {
				return seal.Consistency{}, err
			}
			return c.Ledger.Consistency(ctx, c.Caller.Tenant, int64(from))
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/ledger/proofs/{id}", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Prove that the project's event at a position is in the ledger",
		Handler: answer(func(ctx context.Context, c *Call) (seal.Proof, error) {
			position, err := strconv.ParseInt(c.ID(), 10, 64)
			if err != nil {
				return seal.Proof{}, fault.Missing("ledger entry %q", c.ID())
			}
			return c.Ledger.ProofAt(ctx, c.Caller, position)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/ledger/entries", Function: FunctionGeneral, Role: scope.Audit, Query: paging,
		Summary: "List the tenant's whole ledger; other agents' private events appear as hashes",
		Handler: afterCursor((*ledger.Log).Leaves),
	}}
}

func afterCursor[Page any](read func(*ledger.Log, context.Context, scope.Caller, string, int) (Page, error)) Handler {
	return answer(func(ctx context.Context, c *Call) (page Page, err error) {
		limit, err := c.QueryInt("limit", ledger.DefaultPageSize, 1, ledger.MaxPageSize)
		if err != nil {
			return page, err
		}
		return read(c.Ledger, ctx, c.Caller, c.Query("since"), limit)
	})
}
