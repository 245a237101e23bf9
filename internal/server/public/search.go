package public

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/server/router"
)

// Search is a visitor's question.
type Search struct {
	Query    string `json:"query"`
	Limit    *int   `json:"limit,omitzero"`
	Source   string `json:"source,omitzero"`
	Category string `json:"category,omitzero" enum:"all,document,code,claim"`
}

// Result is the recall tool's result without its tool and action.
type Result struct {
	Data        memory.Data        `json:"data"`
	Conflicts   []memory.Conflict  `json:"conflicts"`
	Coverage    memory.Coverage    `json:"conflict_coverage"`
	Warnings    []memory.Warning   `json:"warnings"`
	Diagnostics memory.Diagnostics `json:"diagnostics"`
	Demo        bool               `json:"demo" doc:"The project is the demo's, whose claims are invented."`
}

func (s *site) recall(ctx context.Context, c *router.Call, request memory.RecallRequest) (Result, error) {
	result, _, err := s.services.Memory.Recall(ctx, c.Caller, request)
	return Result{result.Data, result.Conflicts, result.Coverage, result.Warnings, result.Diagnostics, c.Caller.Tenant == scope.DemoTenant}, err
}

func (s *site) serveSearch(ctx context.Context, c *router.Call, search Search) (Result, error) {
	request := memory.RecallRequest{
		Action: "search", Query: strings.TrimSpace(search.Query), MaxPerSourceID: new(1),
		Limit: cmp.Or(search.Limit, new(defaultHits)),
	}
	sources := map[string]string{"": "", "all": "", "document": "markdown", "code": "code", "claim": "ostk_memory"}
	source, known := sources[search.Category]
	request.Source = cmp.Or(search.Source, source)
	switch {
	case utf8.RuneCountInString(request.Query) > maxQueryRunes:
		return Result{}, fault.Field("query", "is over %d characters long", maxQueryRunes)
	case *request.Limit < 1 || *request.Limit > maxHits:
		return Result{}, fault.Field("limit", "must be from 1 to %d", maxHits)
	case !known:
		return Result{}, fault.Field("category", "must be all, document, code or claim")
	case !slices.Contains([]string{"", request.Source}, source):
		return Result{}, fault.Field("source", "contradicts the category; give one or the other")
	}
	result, err := s.recall(ctx, c, request)
	if err != nil {
		return result, err
	}
	return result, s.addEvidence(ctx, c, result.Conflicts)
}

// addEvidence adds citations to the first few claims. A conflict's members come without them, and a visitor has no route to fetch them.
func (s *site) addEvidence(ctx context.Context, c *router.Call, conflicts []memory.Conflict) error {
	remaining := maxClaimsWithEvidence
	for _, conflict := range conflicts {
		for i, member := range conflict.Members[:min(len(conflict.Members), remaining)] {
			found, _, err := s.services.Memory.Recall(ctx, c.Caller, memory.RecallRequest{Action: "get", Kind: "claim", ID: memory.Ref(member.ID.String())})
			if err != nil {
				return err
			}
			if claim := found.Data.Claim; claim != nil {
				conflict.Members[i].Support = claim.Support[:min(len(claim.Support), maxCitations)]
			}
			remaining--
		}
	}
	return nil
}

func (s *site) serveStatus(ctx context.Context, c *router.Call) (Result, error) {
	s.statusMu.Lock()
	defer s.statusMu.Unlock()
	if time.Since(s.statusAt) >= statusLifetime {
		status, err := s.recall(ctx, c, memory.RecallRequest{Action: "status"})
		if err != nil {
			return status, err
		}
		s.status, s.statusAt = status, time.Now()
	}
	return s.status, nil
}
