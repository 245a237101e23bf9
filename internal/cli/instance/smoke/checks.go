package smoke

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const pollInterval = 250 * time.Millisecond

func (r *run) health(ctx context.Context) (string, error) {
	health, err := r.Admin.WithKey("").GetHealth(ctx)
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
	before, err := r.agent.ListEvents(ctx, client.ListEventsOptions{Since: client.Latest})
	if err != nil {
		return "", err
	}
	r.cursor = before.Cursor
	result, err := r.agent.Record(ctx, client.RecordRequest{Kind: client.ClaimKindNote, Text: r.claim()})
	if err != nil {
		return "", err
	}
	r.claimID = result.Data.Claim.ID
	return "claim " + r.claimID.String(), nil
}

func (r *run) claim() string { return "The deployment was checked by run " + r.marker }

func (r *run) search() client.RecallRequest {
	return client.RecallRequest{Action: "search", Kind: "claim", Query: r.marker}
}

// findClaim looks for the whole text, since a reply may repeat the query.
func (r *run) findClaim(reply []byte) error {
	if !bytes.Contains(reply, []byte(r.claim())) {
		return fmt.Errorf("the search did not find claim %s", r.claimID)
	}
	return nil
}

func (r *run) recall(ctx context.Context) (string, error) {
	var reply []byte
	_, err := r.agent.Capture(&reply).Recall(ctx, r.search())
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
	route, err := r.agent.PlanRoute(ctx, client.PlanRequest{
		Label: "smoke test", Region: "smoke", AltitudeReference: "AMSL",
		Vehicle: client.Vehicle{ID: r.marker, Class: "smoke", BatteryPct: new(100.0)},
		Waypoints: []client.Waypoint{
			{Lat: lat, Lon: lon, AltM: 50, Time: start},
			{Lat: lat + 0.001, Lon: lon, AltM: 50, Time: start.Add(30 * time.Second)},
		},
	})
	r.routeID = route.RouteID
	return fmt.Sprintf("route %s is %s", route.RouteID, route.Verdict), err
}

func (r *run) commit(ctx context.Context) (string, error) {
	route, err := r.agent.CommitRoute(ctx, r.routeID, client.CommitRequest{})
	r.receiptID = route.ReceiptID
	return "receipt " + r.receiptID, err
}

func (r *run) archive(ctx context.Context) (string, error) {
	waiting := "the receipt could not be read"
	for {
		reply, err := r.agent.GetReceipt(ctx, r.receiptID)
		switch {
		case ctx.Err() != nil:
			return "", fmt.Errorf("after %s, %s", r.Timeout, waiting)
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
	// What is signed is verified as it came.
	var reply []byte
	_, err := r.agent.Capture(&reply).ExportReceipt(ctx, r.receiptID)
	export, err := client.Decode[receipt.Export](reply, err)
	if err != nil {
		return "", err
	}
	if export.Evidence == nil || export.Inclusion == nil {
		return "", errors.New("the export lacks its evidence or its place in the ledger")
	}
	_, err = r.agent.Capture(&reply).GetPublicKeys(ctx)
	keys, err := client.Decode[signing.KeySet](reply, err)
	if err != nil {
		return "", err
	}
	_, err = export.Verify(keys)
	return "its signature, geometry and place in the ledger verify", err
}

func (r *run) stream(ctx context.Context) (string, error) {
	for event, err := range r.agent.Watch(ctx, r.cursor) {
		if err != nil {
			return "", fmt.Errorf("the commit did not arrive over the WebSocket: %w", err)
		}
		if event.Type == "route.committed" && event.SubjectID == r.routeID {
			break
		}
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
