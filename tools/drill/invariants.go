package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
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
	{"no two flights in the air were granted the same space", noOverlapsInTheAir},
	{"every pre-empted booking was told", preemptedWereTold},
	{"no corridor is over capacity", withinCapacity},
	{"no acknowledged write is lost", nothingLost},
	{"no write is doubled, and none refused has landed", nothingExtra},
	{"every disagreeing pair is in an open conflict", disagreementsAreOpen},
	{"every chunk ends with a vector from one model", vectorsAreOfOneModel},
	{"every token has its receipt", tokensHaveReceipts},
	{"the feed is whole", feedIsWhole},
	{"the ledger and each server's archive are whole", ledgerIsWhole},
}

type violations []string

func (v *violations) add(format string, args ...any) { *v = append(*v, fmt.Sprintf(format, args...)) }

func byKey[T any, K comparable](all []T, key func(T) K) map[K]T {
	indexed := map[K]T{}
	for _, one := range all {
		indexed[key(one)] = one
	}
	return indexed
}

func nothingLost(e *evidence) (writes int, broken violations) {
	claims := byKey(e.claims, storedClaim.name)
	receipts := byKey(e.receipts, func(r storedReceipt) string { return r.ID })
	for _, done := range e.history {
		if !done.acknowledged() || done.Kind == "search" {
			continue
		}
		route, claim := e.routes[done.RouteID], claims[claimName{done.Project, done.Data.Claim.ID}]
		was := func(state string) bool {
			return route.has(func(v routeVersion) bool { return v.State == state && v.Token == done.Token })
		}
		var kept bool
		switch done.Kind {
		case "plan":
			kept = route.has(func(v routeVersion) bool { return v.Label == done.Key })
		case "book", "flexible", "emergency", "commit", "rebook":
			kept = was("committed") && receipts[done.ReceiptID].RouteID == done.RouteID
		case "activate", "divert":
			kept = was("active") && receipts[done.ReceiptID].RouteID == done.RouteID
		case "cancel":
			kept = was("cancelled")
		case "complete":
			kept = was("completed")
		case "positions":
			kept = e.positions[storedPosition{done.Route, done.Time.UnixMilli()}]
		case "record", "supersede":
			kept = claim.Text == done.Key
		case "retract":
			kept = claim.State == "retracted"
		case "dispute":
			kept = share(claims[claimName{done.Project, done.Claims[0]}].Conflicts, claims[claimName{done.Project, done.Claims[1]}].Conflicts)
		case "ingest":
			kept = e.found[done.Key] == markerOf(done.Key)
		case "sync":
			kept = len(done.AddedAgain) == 0
		}
		if writes++; !kept {
			broken.add("%s %s", done.Kind, done.Key)
		}
	}
	for name, marker := range e.files {
		if e.found[name] != marker {
			broken.add("the synced file %s", name)
		}
	}
	return writes, broken
}

func share(a, b []int64) bool {
	return slices.ContainsFunc(a, func(id int64) bool { return slices.Contains(b, id) })
}

func nothingExtra(e *evidence) (stored int, broken violations) {
	operations := byKey(e.history, func(o operation) string { return o.Key })
	tokens := byKey(e.history, func(o operation) string { return o.Token })
	var made []string
	for _, chunk := range e.chunks {
		made = append(made, chunk.SourceID)
	}
	for _, claim := range e.claims {
		made = append(made, claim.Text)
	}
	for id, versions := range e.routes {
		made = append(made, versions[0].Label)
		if versions.has(func(v routeVersion) bool { return v.Token != "" && !tokens[v.Token].acknowledged() }) {
			broken.add("route %s has a grant that nobody was told of", id)
		}
	}
	seen := map[string]bool{}
	for _, key := range made {
		if seen[key] || (!operations[key].acknowledged() && e.files[key] == "") {
			broken.add("%s %s, answered %d, left one thing too many", operations[key].Kind, key, operations[key].Status)
		}
		seen[key] = true
	}
	return len(made), broken
}

// vectorsAreOfOneModel compares the vectors themselves, as well as the models that the rows name.
func vectorsAreOfOneModel(e *evidence) (chunks int, broken violations) {
	for _, chunk := range e.chunks {
		switch {
		case !chunk.HasVector:
			broken.add("%s has no vector", chunk.SourceID)
		case chunk.Model != chunk.AfreshModel:
			broken.add("%s is on the model %q", chunk.SourceID, chunk.Model)
		case !chunk.IsAsIfAfresh:
			broken.add("%s has another vector than the model gives its text", chunk.SourceID)
		}
	}
	return len(e.chunks), broken
}

func disagreementsAreOpen(e *evidence) (pairs int, broken violations) {
	current := map[string][]storedClaim{}
	for _, claim := range e.claims {
		if !claim.isCurrent() {
			continue
		}
		for _, other := range current[claim.Key] {
			if other.Value == claim.Value {
				continue
			}
			if pairs++; !share(claim.OpenConflicts, other.OpenConflicts) {
				broken.add("claims %d and %d", claim.ID, other.ID)
			}
		}
		current[claim.Key] = append(current[claim.Key], claim)
	}
	claims := byKey(e.claims, storedClaim.name)
	for _, done := range e.history {
		if done.Kind != "dispute" || !done.acknowledged() {
			continue
		}
		if a, b := claims[claimName{done.Project, done.Claims[0]}], claims[claimName{done.Project, done.Claims[1]}]; a.isCurrent() && b.isCurrent() {
			if pairs++; !share(a.OpenConflicts, b.OpenConflicts) {
				broken.add("the disputed claims %d and %d", a.ID, b.ID)
			}
		}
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
		} else if r := receipts[claims.ReceiptID]; r.RouteID != claims.RouteID || r.SHA256 != claims.ReceiptSHA256 {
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
	// Each is expected once from every project that caused it.
	expected := map[string][]string{}
	for _, id := range e.outbox {
		expected[id] = []string{"any"}
	}
	for _, done := range e.history {
		if event := eventOf(done); event != "" && done.acknowledged() && !slices.Contains(expected[event], done.Project) {
			expected[event] = append(expected[event], done.Project)
		}
	}
	for event, projects := range expected {
		if times[event] != len(projects) {
			broken.add("%s was heard %d times", event, times[event])
		}
	}
	if len(e.heard) > e.eventsAtLast {
		broken.add("%d events were heard that the database does not have", len(e.heard)-e.eventsAtLast)
	}
	return len(e.heard), broken
}

// eventOf gives the type and the subject of the event that an operation causes, if the checker knows it.
func eventOf(done operation) string {
	switch done.Kind {
	case "book", "flexible", "emergency", "commit":
		return "route.committed" + done.RouteID
	case "activate":
		return "route.activated" + done.RouteID
	case "cancel":
		return "route.cancelled" + done.RouteID
	case "complete":
		return "route.completed" + done.RouteID
	case "record", "supersede":
		return fmt.Sprint("claim.recorded", done.Data.Claim.ID)
	case "retract":
		return fmt.Sprint("claim.retracted", done.Data.Claim.ID)
	}
	return ""
}

// ledgerIsWhole is the one check that relies on the product, for the Merkle log.
func ledgerIsWhole(e *evidence) (receipts int, broken violations) {
	for _, failure := range e.auditFailures {
		broken.add("fleetline audit said %s", failure)
	}
	for _, archive := range e.archives {
		for _, receipt := range e.receipts {
			var archived struct {
				Receipt json.RawMessage `json:"receipt"`
			}
			content, err := os.ReadFile(filepath.Join(archive, "receipts", receipt.ID+".json"))
			if err != nil || json.Unmarshal(content, &archived) != nil || hashOf(archived.Receipt) != receipt.SHA256 {
				broken.add("receipt %s is not in %s as it was signed", receipt.ID, filepath.Base(archive))
			}
		}
	}
	return len(e.receipts), broken
}

func hashOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
