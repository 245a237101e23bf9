package api

import (
	"cmp"
	"context"
	"errors"
	"mime"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/web"
)

// The public page's bounds. docs/security.md lists them.
const (
	publicBodyBytes   = 16 << 10
	publicRecallBytes = 512 << 10
	publicSkyBytes    = 4 << 20
	publicDeadline    = 15 * time.Second
	publicInFlight    = 16
	publicQueryRunes  = 2000
	publicDefaultHits = 8
	publicMaxHits     = 20
	publicEvidence    = 8 // how many claims in a search's conflicts come with citations
	publicCitations   = 2
	statusLifetime    = 30 * time.Second
)

// mirrored maps the operators' routes that show the demo sky to their public paths.
var mirrored = map[string]string{
	"GET /v1/scenario":                 "/api/scenario",
	"GET /v1/regions":                  "/api/regions",
	"GET /v1/world":                    "/api/world",
	"GET /v1/policy":                   "/api/policy",
	"GET /v1/routes/{id}":              "/api/routes/{id}",
	"GET /v1/receipts/{id}":            "/api/receipts/{id}",
	"GET /v1/receipts/{id}/separation": "/api/receipts/{id}/separation",
	"GET /v1/events":                   "/api/events",
	"GET /.well-known/jwks.json":       "/api/jwks",
	"GET /healthz":                     "/healthz",
}

// public serves visitors, who have no key.
type public struct {
	// reader searches the published project, and watcher looks at the demo sky.
	// Neither role limits much: the login can see only what has been published.
	reader, watcher scope.Caller
	inFlight        chan struct{}

	statusMu sync.Mutex
	status   PublicResult
	statusAt time.Time
}

// PublicRoutes returns all that the public function serves.
// Searches go to the given project.
func PublicRoutes(tenant, project string) []Route {
	p := &public{
		reader:   scope.Caller{Tenant: tenant, Project: project, Agent: "visitor", Roles: []scope.Role{scope.Read}},
		watcher:  scope.Caller{Tenant: scope.DemoTenant, Agent: "visitor", Roles: []scope.Role{scope.Read, scope.Audit}},
		inFlight: make(chan struct{}, publicInFlight),
	}
	routes := []Route{
		p.admit(p.reader, &Limiter{PerSecond: 1, Burst: 12}, publicRecallBytes, Route{
			Method: http.MethodGet, Path: "/api/status", Summary: "Describe the published project", Handler: answer(p.serveStatus),
		}),
		p.admit(p.reader, &Limiter{PerSecond: 0.2, Burst: 6}, publicRecallBytes, Route{
			Method: http.MethodPost, Path: "/api/recall", Summary: "Search the published project", Handler: exchange(serveVisitorsSearch),
		}),
	}
	routes = append(routes, Route{
		Method: http.MethodGet, Path: "/", Function: FunctionPublic, Open: true, Summary: "Open the public page", Handler: page(web.Public),
	}, Route{
		Method: http.MethodGet, Path: AssetPath, Function: FunctionPublic, Open: true, Summary: "Fetch one of its files", Handler: assets(web.Public),
	})
	// One screen of the sky takes several requests.
	skyLimit := &Limiter{PerSecond: 5, Burst: 60}
	for _, route := range Routes() {
		if path, shown := mirrored[route.Pattern()]; shown {
			route.Path = path
			routes = append(routes, p.admit(p.watcher, skyLimit, publicSkyBytes, route))
		}
	}
	return routes
}

// admit opens a route to visitors, within the public bounds.
func (p *public) admit(as scope.Caller, limit *Limiter, maxReplyBytes int, route Route) Route {
	serve := route.Handler.serve
	route.Function, route.Open, route.Role, route.MaxBodyBytes = FunctionPublic, true, "", publicBodyBytes
	route.Handler.serve = func(ctx context.Context, c *Call) error {
		if err := limit.admit(visitorOf(c.Request), time.Now()); err != nil {
			return err
		}
		if mediaType, _, _ := mime.ParseMediaType(c.Request.Header.Get("Content-Type")); route.Method == http.MethodPost && mediaType != "application/json" {
			return fault.New(fault.WrongMediaType, "unsupported_media_type", "the Content-Type must be application/json")
		}
		select {
		case p.inFlight <- struct{}{}:
			defer func() { <-p.inFlight }()
		default:
			return fault.New(fault.Unavailable, "busy", "too many requests are in progress; try again shortly")
		}
		ctx, cancel := context.WithTimeout(ctx, publicDeadline)
		defer cancel()
		// Otherwise a client that sends or reads slowly would hold its place for ever. A Lambda has no such client.
		connection, cutOff := http.NewResponseController(c.Writer), time.Now().Add(publicDeadline+time.Second)
		_ = connection.SetReadDeadline(cutOff)
		_ = connection.SetWriteDeadline(cutOff.Add(time.Second))
		c.Caller, c.maxReplyBytes = as, maxReplyBytes
		err := serve(ctx, c)
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fault.New(fault.TimedOut, "deadline_exceeded", "the request took over %s", publicDeadline).Because(err)
		}
		return err
	}
	return route
}

// visitorOf names a client by its address. An IPv6 client has a whole /64 to choose from.
func visitorOf(r *http.Request) string {
	addressPort, err := netip.ParseAddrPort(r.RemoteAddr)
	address := addressPort.Addr()
	if err != nil {
		address, _ = netip.ParseAddr(r.RemoteAddr)
	}
	if address = address.Unmap(); address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

// PublicSearch is a visitor's question.
type PublicSearch struct {
	Query    string `json:"query"`
	Limit    *int   `json:"limit,omitzero"`
	Source   string `json:"source,omitzero"`
	Category string `json:"category,omitzero" enum:"all,document,code,claim"`
}

// PublicResult is the recall tool's result without its tool and action.
type PublicResult struct {
	Data        memory.Data        `json:"data"`
	Conflicts   []memory.Conflict  `json:"conflicts"`
	Coverage    memory.Coverage    `json:"conflict_coverage"`
	Warnings    []memory.Warning   `json:"warnings"`
	Diagnostics memory.Diagnostics `json:"diagnostics"`
	Demo        bool               `json:"demo" doc:"The project is the demo's, whose claims are invented."`
}

func recallForVisitor(ctx context.Context, c *Call, request memory.RecallRequest) (PublicResult, error) {
	result, err := c.Memory.Recall(ctx, c.Caller, request)
	return PublicResult{result.Data, result.Conflicts, result.Coverage, result.Warnings, result.Diagnostics, c.Caller.Tenant == scope.DemoTenant}, err
}

func serveVisitorsSearch(ctx context.Context, c *Call, search PublicSearch) (PublicResult, error) {
	request := memory.RecallRequest{
		Action: "search", Query: strings.TrimSpace(search.Query), MaxPerSourceID: new(1),
		Limit: cmp.Or(search.Limit, new(publicDefaultHits)),
	}
	sources := map[string]string{"": "", "all": "", "document": "markdown", "code": "code", "claim": "ostk_memory"}
	source, known := sources[search.Category]
	request.Source = cmp.Or(search.Source, source)
	switch {
	case utf8.RuneCountInString(request.Query) > publicQueryRunes:
		return PublicResult{}, fault.Field("query", "is over %d characters long", publicQueryRunes)
	case *request.Limit < 1 || *request.Limit > publicMaxHits:
		return PublicResult{}, fault.Field("limit", "must be from 1 to %d", publicMaxHits)
	case !known:
		return PublicResult{}, fault.Field("category", "must be all, document, code or claim")
	case !slices.Contains([]string{"", request.Source}, source):
		return PublicResult{}, fault.Field("source", "contradicts the category; give one or the other")
	}
	result, err := recallForVisitor(ctx, c, request)
	if err != nil {
		return result, err
	}
	return result, addEvidence(ctx, c, result.Conflicts)
}

// addEvidence gives the leading claims their citations, which a conflict leaves out and a visitor cannot fetch.
func addEvidence(ctx context.Context, c *Call, conflicts []memory.Conflict) error {
	remaining := publicEvidence
	for _, conflict := range conflicts {
		for i, member := range conflict.Members[:min(len(conflict.Members), remaining)] {
			found, err := c.Memory.Recall(ctx, c.Caller, memory.RecallRequest{Action: "get", Kind: "claim", ID: memory.Ref(member.ID.String())})
			if err != nil {
				return err
			}
			if claim := found.Data.Claim; claim != nil {
				conflict.Members[i].Support = claim.Support[:min(len(claim.Support), publicCitations)]
			}
			remaining--
		}
	}
	return nil
}

func (p *public) serveStatus(ctx context.Context, c *Call) (PublicResult, error) {
	p.statusMu.Lock()
	defer p.statusMu.Unlock()
	if time.Since(p.statusAt) >= statusLifetime {
		status, err := recallForVisitor(ctx, c, memory.RecallRequest{Action: "status"})
		if err != nil {
			return status, err
		}
		p.status, p.statusAt = status, time.Now()
	}
	return p.status, nil
}
