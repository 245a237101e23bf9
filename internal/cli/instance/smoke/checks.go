package smoke

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/server/api"
)

const pollInterval = 250 * time.Millisecond

type object = map[string]any

func (r *run) health(ctx context.Context) (string, error) {
	health, err := client.Get[api.Health](ctx, r.Admin.WithKey(""), "/health")
	return fmt.Sprintf("%s, schema %d", health.Database.Engine, health.Database.SchemaVersion), err
}

func (r *run) page(ctx context.Context) (string, error) {
	return "the control room is served, with a content security policy", checkPage(ctx, r.Admin.WithKey(""))
}

func checkPage(ctx context.Context, site client.Client) error {
	response, err := site.Open(ctx, http.MethodGet, "/", nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.Header.Get("Content-Security-Policy") == "" {
		return errors.New("the page has no Content-Security-Policy header")
	}
	return nil
}

func (r *run) remember(ctx context.Context) (string, error) {
	before, err := client.Get[ledger.Page](ctx, r.agent, "/v1/events?since="+ledger.Latest)
	if err != nil {
		return "", err
	}
	r.cursor = before.Cursor
	result, err := client.Post[struct {
		Data struct {
			Claim struct {
				ID int64 `json:"id"`
			} `json:"claim"`
		} `json:"data"`
	}](ctx, r.agent, "/v1/remember", object{"action": "record", "kind": "note", "text": r.claim(), "idempotency_key": r.word})
	if err != nil {
		return "", err
	}
	r.claimID = strconv.FormatInt(result.Data.Claim.ID, 10)
	return "claim " + r.claimID, nil
}

func (r *run) claim() string { return "The deployment was checked by run " + r.word }

func (r *run) search() object { return object{"action": "search", "kind": "claim", "query": r.word} }

// findClaim looks for the whole text, since a reply may repeat the query.
func (r *run) findClaim(reply []byte) error {
	if !bytes.Contains(reply, []byte(r.claim())) {
		return fmt.Errorf("the search did not find claim %s", r.claimID)
	}
	return nil
}

func (r *run) recall(ctx context.Context) (string, error) {
	reply, err := r.agent.Send(ctx, http.MethodPost, "/v1/recall", r.search())
	return "a search finds it", cmp.Or(err, r.findClaim(reply))
}

func (r *run) mcp(ctx context.Context) (string, error) {
	session, err := sdk.NewClient(&sdk.Implementation{Name: "fleetline-smoke", Version: "1"}, nil).Connect(ctx, &sdk.StreamableClientTransport{
		Endpoint: r.agent.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer{r.agent}}, DisableStandaloneSSE: true,
	}, nil)
	if err != nil {
		return "", err
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: "recall", Arguments: r.search()})
	if err != nil {
		return "", err
	}
	reply, err := wire.Marshal(result.StructuredContent)
	return "an MCP client finds it too", cmp.Or(err, r.findClaim(reply))
}

// bearer sends requests with a client's key.
type bearer struct{ client.Client }

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+b.Key)
	return b.HTTP.Transport.RoundTrip(request)
}

// plan files a short hop over the emptiest part of the Pacific, where it is in nobody's way.
func (r *run) plan(ctx context.Context) (string, error) {
	lat, lon, start := -49+rand.Float64(), -124+rand.Float64(), time.Now().Add(10*time.Minute).UTC().Truncate(time.Second)
	route, err := client.Post[airspace.Route](ctx, r.agent, "/v1/routes/plan", object{
		"label": "smoke test", "region": "smoke", "altitude_reference": "AMSL",
		"vehicle": object{"id": r.word, "class": "smoke", "battery_pct": 100},
		"waypoints": []object{
			{"lat": lat, "lon": lon, "alt_m": 50, "time": start},
			{"lat": lat + 0.001, "lon": lon, "alt_m": 50, "time": start.Add(30 * time.Second)},
		},
	})
	r.routeID = route.RouteID
	return fmt.Sprintf("route %s is %s", route.RouteID, route.Verdict), err
}

func (r *run) commit(ctx context.Context) (string, error) {
	route, err := client.Post[airspace.Route](ctx, r.agent, "/v1/routes/"+r.routeID+"/commit", nil)
	r.receiptID = route.ReceiptID
	return "receipt " + r.receiptID, err
}

func (r *run) archive(ctx context.Context) (string, error) {
	waiting := "the receipt could not be read"
	for {
		reply, err := client.Get[receipt.Reply](ctx, r.agent, "/v1/receipts/"+r.receiptID)
		switch {
		case ctx.Err() != nil:
			return "", fmt.Errorf("after %s, %s", r.Patience, waiting)
		case err != nil:
			return "", err
		case reply.Archived && reply.Position != nil:
			return fmt.Sprintf("sealed at position %d, and archived", *reply.Position), nil
		case reply.Confirmed:
			waiting = "the receipt is sealed but not archived; the consumer's log says why"
		default:
			waiting = "the feed has not seen the commit; check that the consumer is running"
		}
		time.Sleep(pollInterval)
	}
}

func (r *run) receipt(ctx context.Context) (string, error) {
	export, err := client.Get[receipt.Export](ctx, r.agent, "/v1/receipts/"+r.receiptID+"/export")
	if err != nil {
		return "", err
	}
	if export.Evidence == nil || export.Inclusion == nil {
		return "", errors.New("the export lacks its evidence or its place in the ledger")
	}
	keys, err := client.Get[signing.KeySet](ctx, r.agent, "/.well-known/jwks.json")
	if err != nil {
		return "", err
	}
	_, err = export.Verify(keys)
	return "its signature, geometry and place in the ledger verify", err
}

func (r *run) stream(ctx context.Context) (string, error) {
	errHeard := errors.New("heard")
	err := r.agent.Follow(ctx, r.cursor, func(page ledger.Page) error {
		if slices.ContainsFunc(page.Events, func(e ledger.Event) bool { return e.Type == "route.committed" && e.SubjectID == r.routeID }) {
			return errHeard
		}
		return nil
	})
	if !errors.Is(err, errHeard) {
		return "", fmt.Errorf("the commit did not arrive over the WebSocket: %w", err)
	}
	return "the commit arrives over a WebSocket", nil
}

func (r *run) public(ctx context.Context) (string, error) {
	visitor := client.New(r.PublicURL, "")
	if err := checkPage(ctx, visitor); err != nil {
		return "", err
	}
	if _, err := visitor.Send(ctx, http.MethodGet, "/api/status", nil); err != nil {
		return "", err
	}
	// The run's own key is the test: if it works here, the private routes are exposed.
	_, err := visitor.WithKey(r.agent.Key).Send(ctx, http.MethodGet, "/v1/me", nil)
	if err == nil {
		return "", errors.New("the public address serves /v1 as well")
	}
	if client.ProblemOf(err).Status == 0 {
		return "", err
	}
	return "the page and its routes answer, and /v1 does not", nil
}
