package demo

import (
	"context"
	"fmt"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// inventedClaim is an invented claim, with the note that its agent cites.
type inventedClaim struct {
	agent, kind, subject, predicate string
	value                           any
	text                            string
	noteName, note                  string
}

// The first two disagree. Nothing here says so: the detector finds it.
const disputedSubject, disputedPredicate = "corridor X-17", "crosswind limit kn"

var inventedClaims = []inventedClaim{
	{"flight-planner", "constraint", disputedSubject, disputedPredicate, 22,
		"Corridor X-17 stays open in crosswinds of up to 22 kn.",
		"airframe-trial", "In open-field trials, medium-cargo drones held their track within 4 m in crosswinds of up to 22 kn."},
	{"safety-monitor", "constraint", disputedSubject, disputedPredicate, 18,
		"Corridor X-17 must close when the crosswind passes 18 kn.",
		"drift-report", "Two flights drifted out of corridor X-17 in a 19 kn crosswind, where it funnels between buildings."},
	{"flight-planner", "decision", "pad 4", "charging order", "lowest battery first",
		"Pad 4 charges the drone with the lowest battery first.",
		"charging-review", "Charging the emptiest battery first cut the longest wait at pad 4 from 41 minutes to 17."},
}

func (s *service) seedClaims(ctx context.Context) error {
	for _, b := range inventedClaims {
		agent := s.as(memoryProject, b.agent, scope.Write, scope.Ingest)
		if err := b.record(ctx, agent); err != nil {
			return fmt.Errorf("record what %s believes: %w", b.agent, err)
		}
	}
	return nil
}

func (b inventedClaim) record(ctx context.Context, agent client.Client) error {
	note := chunk.Record{Source: "invented", SourceConfigID: "demo:notes", SourceID: "notes/" + b.noteName, Text: b.note + " " + inventedNote}
	line, err := wire.Marshal(note)
	if err != nil {
		return err
	}
	if _, err := agent.Ingest(ctx, line, client.IngestOptions{}); err != nil {
		return err
	}
	_, err = agent.Once("demo/"+b.noteName).Record(ctx, client.RecordRequest{
		Kind: client.ClaimKind(b.kind), Subject: b.subject, Predicate: b.predicate, Value: client.Value(b.value), Text: b.text + " " + inventedNote,
		Support: []client.Citation{{
			Source: note.Source, SourceConfigID: note.SourceConfigID, SourceID: note.SourceID,
			ChunkID: note.ID(), ContentSHA256: signing.SHA256([]byte(note.Text)), Excerpt: b.note,
		}},
	})
	return err
}
