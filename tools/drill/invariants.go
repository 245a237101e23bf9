package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-jose/go-jose/v4"
)

// The checker shares no code with what it checks. Each check says how many
// things it examined, so that one which had nothing to look at cannot pass.
var invariants = []struct {
	name  string
	check func(*evidence) (examined int, broken violations)
}{
	{"no two live routes overlap", noOverlaps},
	{"no corridor is over capacity", withinCapacity},
	{"no acknowledged write is lost", nothingLost},
	{"no write is doubled, and none refused has landed", nothingExtra},
	{"every disagreeing pair is in an open conflict", disagreementsAreOpen},
	{"every token has its receipt", tokensHaveReceipts},
	{"the feed is whole", feedIsWhole},
	{"the ledger and the archive are whole", ledgerIsWhole},
}

type violations []string

func (v *violations) add(format string, args ...any) { *v = append(*v, fmt.Sprintf(format, args...)) }

// slackM allows for rounding to millimetres and for treating the ground as flat.
const slackM = 0.05

// booking is a route that was live from one ledger position until another.
type booking struct {
	id          string
	from, until int64
	positions   []position
}

func (e *evidence) bookings() (all []booking) {
	at := map[string]int64{}
	for _, event := range e.heard {
		at[event.Type+event.SubjectID] = event.Position
	}
	for _, route := range e.routes {
		until := int64(math.MaxInt64)
		if route.State == "cancelled" {
			until = at["route.cancelled"+route.ID]
		}
		if route.Commits > 0 {
			all = append(all, booking{route.ID, at["route.committed"+route.ID], until, positions(route.Trajectory)})
		}
	}
	slices.SortFunc(all, func(a, b booking) int { return cmp.Compare(a.positions[0].timeMS, b.positions[0].timeMS) })
	return all
}

// noOverlaps covers every moment of the drill: a route counts until its cancellation.
func noOverlaps(e *evidence) (pairs int, broken violations) {
	const toleranceMS = 2000
	bookings := e.bookings()
	for i, a := range bookings {
		for _, b := range bookings[i+1:] {
			if b.positions[0].timeMS > a.positions[len(a.positions)-1].timeMS+toleranceMS {
				break
			}
			if a.from >= b.until || b.from >= a.until {
				continue
			}
			if pairs++; tooClose(a.positions, b.positions, toleranceMS) {
				broken.add("routes %s and %s", a.id, b.id)
			}
		}
	}
	return pairs, broken
}

func tooClose(a, b []position, toleranceMS int64) bool {
	const minimumM = 30 - slackM
	for _, p := range a {
		for len(b) > 0 && b[0].timeMS < p.timeMS-toleranceMS {
			b = b[1:]
		}
		for _, q := range b {
			if q.timeMS > p.timeMS+toleranceMS {
				break
			}
			if math.Abs(p.altM-q.altM) < minimumM && math.Hypot(p.eastM-q.eastM, p.northM-q.northM) < minimumM {
				return true
			}
		}
	}
	return false
}

func withinCapacity(e *evidence) (slots int, broken violations) {
	const slotMS = 60_000
	inside := map[int64][]booking{}
	for _, b := range e.bookings() {
		lastSlot := int64(0)
		for _, p := range b.positions {
			if slot := p.timeMS / slotMS; slot != lastSlot && max(math.Abs(p.eastM), math.Abs(p.northM)) < corridorHalfWidthM-slackM {
				inside[slot], lastSlot = append(inside[slot], b), slot
			}
		}
	}
	for slot, bookings := range inside {
		for _, arriving := range bookings {
			live := slices.DeleteFunc(slices.Clone(bookings), func(b booking) bool { return b.from > arriving.from || b.until <= arriving.from })
			if len(live) > corridorCapacity {
				broken.add("route %s made %d in slot %d", arriving.id, len(live), slot)
			}
		}
	}
	return len(inside), broken
}

func byKey[T any, K comparable](all []T, key func(T) K) map[K]T {
	indexed := map[K]T{}
	for _, one := range all {
		indexed[key(one)] = one
	}
	return indexed
}

func nothingLost(e *evidence) (writes int, broken violations) {
	routes := byKey(e.routes, func(r storedRoute) string { return r.ID })
	claims := byKey(e.claims, func(c storedClaim) int64 { return c.ID })
	receipts := byKey(e.receipts, func(r storedReceipt) string { return r.ID })
	for _, done := range e.history {
		route, claim := routes[done.RouteID], claims[done.Data.Claim.ID]
		kept, isWrite := map[string]bool{
			"plan":      route.Label == done.Key,
			"book":      route.Label == done.Key && route.Token == done.Token && receipts[done.ReceiptID].RouteID == route.ID,
			"commit":    route.Token == done.Token && receipts[done.ReceiptID].RouteID == route.ID,
			"cancel":    route.State == "cancelled",
			"record":    claim.Text == done.Key,
			"supersede": claim.Text == done.Key,
			"retract":   claim.State == "retracted",
			"ingest":    e.findable[done.Key],
		}[done.Kind]
		if isWrite && done.acknowledged() {
			if writes++; !kept {
				broken.add("%s %s", done.Kind, done.Key)
			}
		}
	}
	return writes, broken
}

func nothingExtra(e *evidence) (stored int, broken violations) {
	operations := byKey(e.history, func(o operation) string { return o.Key })
	tokens := byKey(e.history, func(o operation) string { return o.Token })
	made := slices.Clone(e.chunks)
	for _, claim := range e.claims {
		made = append(made, claim.Text)
	}
	for _, route := range e.routes {
		made = append(made, route.Label)
		if route.Commits > 1 || (route.Commits == 1 && !tokens[route.Token].acknowledged()) {
			broken.add("route %s has a commit that nobody was told of", route.ID)
		}
	}
	seen := map[string]bool{}
	for _, key := range made {
		if seen[key] || !operations[key].acknowledged() {
			broken.add("%s %s, answered %d, left one thing too many", operations[key].Kind, key, operations[key].Status)
		}
		seen[key] = true
	}
	return len(made), broken
}

func disagreementsAreOpen(e *evidence) (pairs int, broken violations) {
	current := map[string][]storedClaim{}
	for _, claim := range e.claims {
		if claim.State != "active" && claim.State != "disputed" {
			continue
		}
		for _, other := range current[claim.Key] {
			if other.Value == claim.Value {
				continue
			}
			if pairs++; !slices.ContainsFunc(claim.OpenConflicts, func(id int64) bool { return slices.Contains(other.OpenConflicts, id) }) {
				broken.add("claims %d and %d", claim.ID, other.ID)
			}
		}
		current[claim.Key] = append(current[claim.Key], claim)
	}
	return pairs, broken
}

func tokensHaveReceipts(e *evidence) (tokens int, broken violations) {
	receipts := byKey(e.receipts, func(r storedReceipt) string { return r.ID })
	for _, done := range e.history {
		if done.Token == "" {
			continue
		}
		tokens++
		var claims struct {
			RouteID       string `json:"route_id"`
			ReceiptID     string `json:"receipt_id"`
			ReceiptSHA256 string `json:"receipt_sha256"`
		}
		var payload []byte
		signed, err := jose.ParseSignedCompact(done.Token, []jose.SignatureAlgorithm{jose.EdDSA})
		if err == nil {
			payload, err = signed.Verify(e.keys)
		}
		if err != nil || json.Unmarshal(payload, &claims) != nil {
			broken.add("the token of %s does not verify", done.Key)
		} else if r := receipts[claims.ReceiptID]; r.RouteID != claims.RouteID || fmt.Sprintf("%x", sha256.Sum256([]byte(r.Body))) != claims.ReceiptSHA256 {
			broken.add("the token of %s", done.Key)
		}
	}
	return tokens, broken
}

// feedIsWhole checks what a client received as it happened, not the table afterwards.
func feedIsWhole(e *evidence) (events int, broken violations) {
	times := map[string]int{}
	for i, event := range e.heard {
		times[event.ID]++
		times[event.Type+event.SubjectID]++
		if event.Position != int64(i)+1 {
			broken.add("event number %d has position %d", i+1, event.Position)
		}
	}
	expected := slices.Clone(e.outbox)
	for _, done := range e.history {
		event, hasEvent := map[string]string{
			"book": "route.committed" + done.RouteID, "commit": "route.committed" + done.RouteID, "cancel": "route.cancelled" + done.RouteID,
			"record": fmt.Sprint("claim.recorded", done.Data.Claim.ID), "retract": fmt.Sprint("claim.retracted", done.Data.Claim.ID),
		}[done.Kind]
		if hasEvent && done.acknowledged() {
			expected = append(expected, event)
		}
	}
	for _, event := range expected {
		if times[event] != 1 {
			broken.add("%s was heard %d times", event, times[event])
		}
	}
	if len(e.heard) > len(e.outbox) {
		broken.add("%d events were heard that the database does not have", len(e.heard)-len(e.outbox))
	}
	return len(e.heard), broken
}

// ledgerIsWhole is the one check that relies on the product, for the Merkle log.
func ledgerIsWhole(e *evidence) (receipts int, broken violations) {
	if e.auditFailure != "" {
		broken.add("fleetline audit said %s", e.auditFailure)
	}
	for _, receipt := range e.receipts {
		var archived struct {
			Receipt json.RawMessage `json:"receipt"`
		}
		content, err := os.ReadFile(filepath.Join(e.archive, "receipts", receipt.ID+".json"))
		if err != nil || json.Unmarshal(content, &archived) != nil || string(archived.Receipt) != receipt.Body {
			broken.add("receipt %s is not in the archive as it was signed", receipt.ID)
		}
	}
	return len(e.receipts), broken
}
