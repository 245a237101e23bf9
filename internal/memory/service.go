// Package memory keeps what a project's agents claim, and tells them when two
// claims conflict. Its two operations are the two tools, recall and remember.
//
// Nothing is overwritten: a claim or conflict changes by gaining a version. After
// each change to a key, the same transaction judges all of that key's current
// claims, so every clashing pair is in an open conflict at every commit.
package memory

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
)

// Service serves every project's memory. It is safe for concurrent use.
type Service struct {
	Store  Store
	Search *search.Service
	Now    func() time.Time
}

// rulesOf returns the rules for the caller's project.
func rulesOf(ctx context.Context, reader Reader, caller scope.Caller) (Rulebook, error) {
	rules, err := reader.Rules(ctx)
	rules.Rules = rules.in(caller.Project)
	return rules, err
}

// in returns the tenant's rules as they apply in one project. Episode verdicts
// guide vehicles, so no declaration may make two of them compatible.
func (r Rules) in(project string) Rules {
	if project == scope.VerdictProject {
		return Rules{Detector: DetectorV2}
	}
	return r
}

func (s *Service) newResult(caller scope.Caller, tool, action string, rules Rulebook) Result {
	result := newResult(tool, action, rules.Detector)
	result.Diagnostics.EmbeddingModel = s.Search.LastModel(caller)
	return result
}
