package search

import (
	"context"
	"fmt"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/model"
)

// modelTimeout is how long a request waits for a project's model. A download goes on after that.
const modelTimeout = 3 * time.Second

// Library opens the models that the server did not start with. *model.Library is one.
type Library interface {
	Embedder(ctx context.Context, identity string) (model.Embedder, error)
	Reranker(ctx context.Context) (model.Reranker, error)
}

type emptyLibrary struct{}

func (emptyLibrary) Embedder(context.Context, string) (model.Embedder, error) {
	return nil, model.ErrUnavailable
}

func (emptyLibrary) Reranker(context.Context) (model.Reranker, error) {
	return nil, model.ErrUnavailable
}

// Models says which embedding model a project is on. Both are empty until its first write.
type Models struct {
	Current string
	// Previous is set while the project is being moved from that model to Current.
	Previous string
}

// On returns the project's models once a server with the given model has written to it.
// A new project takes the server's model, and so does one on the hash embedder, which has
// nothing to lose. A project on a real model keeps it.
func (m Models) On(serverModel string) Models {
	if m.Current != serverModel && (m.Current == "" || m.Current == model.HashIdentity) {
		return Models{Current: serverModel, Previous: m.Current}
	}
	return m
}

// projectModel is the model that serves a project.
type projectModel struct {
	identity string
	// embedder is nil if this server cannot open the model, and then err says why.
	// The project is still searched by its words, and its new texts are pending.
	embedder model.Embedder
	err      error
}

// identityFor returns the identity of the model that serves a project with these models.
func (s *Service) identityFor(models Models) string { return models.On(s.embedder.Identity()).Current }

// noteModel is identityFor, and also remembers the answer for LastModel.
func (s *Service) noteModel(caller scope.Caller, models Models) string {
	key, identity := projectKey{caller.Tenant, caller.Project}, s.identityFor(models)
	if identity == s.embedder.Identity() {
		s.otherModels.Delete(key)
	} else {
		s.otherModels.Store(key, identity)
	}
	return identity
}

// LastModel returns the identity of the model that the caller's project was on when this process
// last searched or wrote to it. It reads nothing, and is empty in a process that has no model.
func (s *Service) LastModel(caller scope.Caller) string {
	if other, ok := s.otherModels.Load(projectKey{caller.Tenant, caller.Project}); ok {
		return other.(string)
	}
	if s.embedder == nil {
		return ""
	}
	return s.embedder.Identity()
}

func (s *Service) open(ctx context.Context, identity string) projectModel {
	if identity == s.embedder.Identity() {
		return projectModel{identity: identity, embedder: s.embedder}
	}
	ctx, cancel := context.WithTimeout(ctx, modelTimeout)
	defer cancel()
	embedder, err := s.library.Embedder(ctx, identity)
	if err != nil {
		return projectModel{identity: identity, err: err}
	}
	return projectModel{identity: identity, embedder: embedder}
}

// modelOf reads which model the caller's project is on, and opens it.
func (s *Service) modelOf(ctx context.Context, caller scope.Caller) (projectModel, error) {
	models, err := s.store.Models(ctx, caller)
	if err != nil {
		return projectModel{}, err
	}
	return s.open(ctx, s.noteModel(caller, models)), nil
}

// isFast reports whether a write of many texts can afford to embed them itself.
func (m projectModel) isFast() bool { return m.embedder != nil && !m.embedder.IsSlow() }

// baseline returns what unrelated texts score with a model. It is measured on first use.
func (s *Service) baseline(embedder model.Embedder) *rank.Baseline {
	stored, ok := s.baselines.Load(embedder.Identity())
	if !ok {
		stored, _ = s.baselines.LoadOrStore(embedder.Identity(), rank.NewBaseline(embedder))
	}
	return stored.(*rank.Baseline)
}

// warnings says why a project is not yet, or not at all, searched by meaning.
func (m projectModel) warnings(models Models, pending int) []Warning {
	switch {
	case m.embedder == nil:
		return []Warning{{"model_unavailable", fmt.Sprintf("The project is on %s, which this server cannot open now, "+
			"so it is searched by words alone. Give the server that model, or run `fleetline reembed` to move to the server's.", m.identity)}}
	case pending == 0:
		return nil
	case models.Previous != "" || models.Current != m.identity:
		return []Warning{{"reembed_in_progress", fmt.Sprintf("The project is moving to %s. "+
			"Until that ends, %d chunks and claims are found only by their words.", m.identity, pending)}}
	}
	return []Warning{{"vectors_pending", fmt.Sprintf("%d chunks and claims are still being embedded, "+
		"and until then are found only by their words.", pending)}}
}
