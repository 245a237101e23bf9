package apptest

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/ledger"
)

// Booking is a committed route.
type Booking struct {
	RouteID   string `json:"route_id"`
	ReceiptID string `json:"receipt_id"`
}

var bookings atomic.Int64

// Book commits a route that is clear of every other that Book has made.
func Book(t testing.TB, operator client.Client) Booking {
	t.Helper()
	lat, departure := 10+float64(bookings.Add(1))/100, time.Now().Add(time.Hour)
	return Post[Booking](t, operator, "/v1/routes/plan", map[string]any{
		"vehicle": map[string]any{"id": uuid.NewString(), "class": "medium-cargo", "battery_pct": 80},
		"region":  "ap-south-1", "altitude_reference": "W84", "commit": true,
		"waypoints": []map[string]any{
			{"lat": lat, "lon": 20, "alt_m": 100, "time": departure},
			{"lat": lat, "lon": 20.005, "alt_m": 100, "time": departure.Add(time.Minute)},
		},
	})
}

// Record remembers a fact about subject, and returns the claim's id.
func Record(t testing.TB, agent client.Client, subject, value string) int64 {
	t.Helper()
	return Post[struct {
		Data struct {
			Claim struct {
				ID int64 `json:"id"`
			} `json:"claim"`
		} `json:"data"`
	}](t, agent, "/v1/remember", map[string]any{
		"action": "record", "idempotency_key": uuid.NewString(), "kind": "fact",
		"text": "The " + subject + " is " + value + ".", "subject": subject, "predicate": "is", "value": value,
	}).Data.Claim.ID
}

// Events pages through all that a key may see.
func Events(t testing.TB, reader client.Client) []ledger.Event {
	t.Helper()
	var events []ledger.Event
	for since := ""; ; {
		page := Get[ledger.Page](t, reader, "/v1/events?limit=7&since="+since)
		if len(page.Events) == 0 {
			return events
		}
		events, since = append(events, page.Events...), page.Cursor
	}
}
