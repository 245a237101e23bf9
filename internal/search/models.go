package search

import (
	"cmp"
	"context"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// Models says which embedding model a project is on. Both are empty until its first write.
type Models struct {
	Current string
	// Previous is set while the project is being moved from that model to Current.
	Previous string
}

// CheckWrite refuses vectors from any model but the project's own.
func (m Models) CheckWrite(model string) error {
	if m.Current == "" || m.Current == model {
		return nil
	}
	return fault.New(fault.Conflict, "model_mismatch",
		"this project's vectors come from %s, but this server runs %s; run `fleetline reembed` to move the project "+
			"to the server's model, or start the server with the project's (FLEETLINE_MODEL_DIR)", m.Current, model)
}

// checkSearch also admits the previous model, so that servers can be replaced one by one during a move.
func (m Models) checkSearch(model string) error {
	if model == m.Previous {
		return nil
	}
	return m.CheckWrite(model)
}

// Status describes a project's corpus.
type Status struct {
	Chunks int `json:"chunks"`
	Claims int `json:"claims"`
	// EmbeddingModel is the project's model or, before its first write, the server's.
	EmbeddingModel string `json:"embedding_model"`
	ServerModel    string `json:"server_model"`
	// Pending counts the chunks and claims that have no vector from the server's model yet.
	Pending int `json:"reembed_pending"`
}

// Status counts what the caller's project holds. It answers even when the models do not match.
func (s *Service) Status(ctx context.Context, caller scope.Caller) (Status, error) {
	var counts Counts
	err := s.store.View(ctx, caller, func(reader Reader) (err error) {
		counts, err = reader.Counts(ctx)
		return err
	})
	status := Status{ServerModel: s.embedder.Identity()}
	status.EmbeddingModel = cmp.Or(counts.Models.Current, status.ServerModel)
	for _, info := range counts.Segments {
		status.Chunks += info.Live
		if info.Model != status.ServerModel {
			status.Pending += info.Live
		}
	}
	for model, claims := range counts.ClaimsByModel {
		status.Claims += claims
		if model != status.ServerModel {
			status.Pending += claims
		}
	}
	return status, err
}
