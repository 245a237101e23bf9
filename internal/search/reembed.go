package search

import (
	"context"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
)

// claimsPerStep keeps a step short although each claim is inserted into the vector index.
const claimsPerStep = 200

// Reembedding is the reply to one step of a move to another model.
type Reembedding struct {
	Reembedded     int    `json:"reembedded" doc:"Chunks and claims converted by this step."`
	Pending        int    `json:"pending"`
	Done           bool   `json:"done" doc:"Until this is true, ask for another step."`
	EmbeddingModel string `json:"embedding_model"`
}

// Reembed takes one step in moving the caller's project to this server's model.
//
// The first step switches the project, so that searches and writes work at once. Each vector records
// its model, which is all the progress there is to keep: any server can take the next step.
func (s *Service) Reembed(ctx context.Context, caller scope.Caller) (Reembedding, error) {
	model := s.embedder.Identity()
	step := Reembedding{EmbeddingModel: model}
	err := s.edit(ctx, caller, func(e *edit) (err error) {
		moving := e.Models
		if moving.Current == "" {
			step.Done = true // the project has never had a vector
			return nil
		}
		if moving.Current != model {
			moving = Models{Current: model, Previous: e.Models.Current}
		}
		if step.Reembedded, err = s.reembedSome(ctx, e, model); err != nil {
			return err
		}
		if step.Done = step.Reembedded == 0; step.Done {
			moving.Previous = ""
		}
		if moving != e.Models {
			e.SetModels(moving)
		} else if step.Done {
			return nil
		}
		return e.Append(s.event(caller, "project.reembedded", map[string]any{"model": model, "count": step.Reembedded, "done": step.Done}))
	})
	if err != nil {
		return Reembedding{}, err
	}
	status, err := s.Status(ctx, caller)
	step.Pending = status.Pending
	return step, err
}

// reembedSome converts one segment or, when there are none left, some claims.
func (s *Service) reembedSome(ctx context.Context, e *edit, model string) (int, error) {
	for _, info := range e.Segments {
		if info.Model != model {
			return info.Live, s.reembedSegment(ctx, e, info, model)
		}
	}
	return e.ReembedClaims(ctx, model, claimsPerStep, s.embed)
}

func (s *Service) reembedSegment(ctx context.Context, e *edit, info segment.Info, model string) error {
	table, err := e.table(ctx, info)
	if err != nil {
		return err
	}
	sketches := map[int64]vector.Sketch{}
	err = e.ReembedChunks(ctx, info, func(doc int64, text string) vector.Packed {
		packed := s.embed(text)
		sketches[doc] = packed.Sketch()
		return packed
	})
	if err != nil {
		return err
	}
	table.Resketch(model, sketches)
	e.UpdateTable(table)
	return nil
}
