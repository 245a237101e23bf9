package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/ingest"
	"github.com/fleetline/fleetline/model"
)

// TourQuestion is what the tour asks of the manual.
const TourQuestion = "which flight files can be read?"

// tourParaphrase shares no word with the claim that answers it. Claims are embedded as they are
// recorded, so the tour need not wait for the manual's vectors.
const tourParaphrase = "which aircraft gets plugged in soonest?"

// Tour shows what Seed has done, from what the API now answers to the demo's key.
func Tour(ctx context.Context, out io.Writer, api client.Client, ingested ingest.Summary) error {
	t := &tour{api: api, ingested: ingested}
	fmt.Fprintln(out, "\nA short tour, in the demo's own tenant. The API calls are real; the fleet is invented.")
	for i, step := range []struct {
		title string
		show  func(context.Context) ([]string, error)
	}{
		{"Ingest the manual", t.ingest},
		{fmt.Sprintf("Recall %q", TourQuestion), t.recall},
		{fmt.Sprintf("Recall by meaning: %q", tourParaphrase), t.paraphrase},
		{"Two agents disagree", t.disagree},
		{"Two drones race for one point", t.race},
		{"The receipt verifies", t.verify},
	} {
		lines, err := step.show(ctx)
		if err != nil {
			return fmt.Errorf("step %d of the tour: %w", i+1, err)
		}
		fmt.Fprintf(out, "\n%d. %s\n   %s\n", i+1, step.title, strings.Join(lines, "\n   "))
	}
	return nil
}

type tour struct {
	api       client.Client
	ingested  ingest.Summary
	receiptID string
}

func (t *tour) ingest(context.Context) ([]string, error) {
	name, _, _ := strings.Cut(t.ingested.EmbeddingModel, "@")
	embedded := "embedded by " + name
	if t.ingested.PendingVectors > 0 {
		embedded = "and " + name + " is embedding them in the background"
	}
	return []string{fmt.Sprintf("%d pages are searchable as %d passages, %s.", t.ingested.Files, t.ingested.Upserted, embedded)}, nil
}

func (t *tour) recall(ctx context.Context) (lines []string, err error) {
	reply, err := t.api.Search(ctx, client.SearchRequest{Query: TourQuestion, Limit: 3})
	for _, hit := range reply.Data.Hits {
		var from ingest.Provenance
		_ = wire.Unmarshal(hit.Extra, &from) // only chunks cut from files have it
		lines = append(lines, fmt.Sprintf("%-30s %s", fmt.Sprintf("%s:%d", hit.SourceID, from.FirstLine), from.Heading))
	}
	return lines, err
}

func (t *tour) paraphrase(ctx context.Context) ([]string, error) {
	if t.ingested.EmbeddingModel == model.HashIdentity {
		return []string{"This needs a real model. Run `fleetline model fetch`, and start again."}, nil
	}
	reply, err := t.api.Search(ctx, client.SearchRequest{Query: tourParaphrase, Kind: "claim", Limit: 1})
	if err != nil || len(reply.Data.Hits) == 0 {
		return []string{"This model finds nothing for it."}, err
	}
	return []string{fmt.Sprintf("%q shares no word with the question.", strings.TrimSuffix(reply.Data.Hits[0].Snippet, " "+inventedNote))}, nil
}

func (t *tour) disagree(ctx context.Context) (lines []string, err error) {
	reply, err := t.api.Conflicts(ctx, client.ConflictsRequest{IncludeResolved: true, Limit: 1})
	for _, conflict := range reply.Data.Conflicts {
		for _, member := range conflict.Members {
			lines = append(lines, fmt.Sprintf("%-15s %q", member.Actor, strings.TrimSuffix(member.Text, " "+inventedNote)))
		}
		lines = append(lines, fmt.Sprintf("Neither overwrites the other: conflict %d, on %s, is %s.", conflict.ID, conflict.ClaimKey, conflict.State))
	}
	return lines, err
}

func (t *tour) race(ctx context.Context) ([]string, error) {
	scenario, err := client.Get[Scenario](ctx, t.api, "/v1/scenario")
	if err != nil {
		return nil, err
	}
	if scenario.LastRace == nil {
		return nil, errors.New("no race has been run")
	}
	t.receiptID = scenario.LastRace.ReceiptID
	return scenario.LastRace.Narrate(), nil
}

func (t *tour) verify(ctx context.Context) ([]string, error) {
	export, err := client.Get[receipt.Export](ctx, t.api, "/v1/receipts/"+t.receiptID+"/export")
	if err != nil {
		return nil, err
	}
	keys, err := client.Get[signing.KeySet](ctx, t.api, "/.well-known/jwks.json")
	if err != nil {
		return nil, err
	}
	verified, err := export.Verify(keys)
	if err != nil {
		return nil, err
	}
	return []string{
		"Receipt " + verified.ID,
		fmt.Sprintf("Its hash and signature hold, and its %d rules give the same results when run again from its evidence.", len(verified.Proof.Rules)),
	}, nil
}
