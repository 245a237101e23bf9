package memory

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/truncate"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/rank"
)

const hitTextRunes = 2000

// searchCursor holds a short hash of each hit already returned. Ranks shift with
// a search's depth and with new writes, so an offset would repeat some hits and skip others.
type searchCursor struct {
	Hashes []byte `json:"shown"`
}

const shownHashBytes = 4

func hitHash(hit foundHit) []byte {
	digest := sha256.Sum256([]byte(hit.ChunkID))
	return digest[:shownHashBytes]
}

func (s searchCursor) count() int { return len(s.Hashes) / shownHashBytes }

func (s searchCursor) includes(hit foundHit) bool {
	own := hitHash(hit)
	for hash := range slices.Chunk(s.Hashes, shownHashBytes) {
		if slices.Equal(hash, own) {
			return true
		}
	}
	return false
}

func (q recallQuery) query(skipping int) (search.Query, error) {
	query := search.Query{
		Text: q.Query, Limit: min(skipping+q.limit, search.MaxLimit), ClaimsOnly: q.Kind == "claim", Source: q.Source,
		MaxPerSourceID: *cmp.Or(q.MaxPerSourceID, new(search.DefaultMaxPerSourceID)), MinScore: q.MinScore,
		Lane: rank.Lane(q.Lane), IncludeHistory: q.IncludeHistory, AsOf: q.view.AsOf, Rerank: q.Rerank,
		Filter: search.Filter{
			Since: orZero(q.Since), Until: orZero(q.Until), Agent: q.Agent, ClaimKind: string(q.ClaimKind),
			Facets: q.Facets, SourceIDPrefix: q.SourceIDPrefix,
		},
	}
	if query.ClaimsOnly && q.Source != "" {
		return query, fault.Field("source", "applies only to a search of chunks")
	}
	return query, cmp.Or(oneOf("kind", cmp.Or(q.Kind, "chunk"), "chunk", "claim"),
		oneOf("intent", cmp.Or(q.Intent, "general"), "general", "symbol", "narrative", "trace"))
}

func (s *Service) search(ctx context.Context, q recallQuery, result *Result) error {
	seen, err := decodeCursor[searchCursor](q.Cursor)
	if err != nil {
		return err
	}
	seen = cmp.Or(seen, &searchCursor{})
	query, err := q.query(seen.count())
	if err != nil {
		return err
	}
	// Most searches meet no claim and no conflict, and then this reads nothing.
	r := presenter{s.Store.Reader(q.caller, q.view), q.at}
	found, err := s.find(ctx, q.caller, r, query)
	if err != nil {
		return err
	}
	hits := slices.DeleteFunc(found.hits, seen.includes)
	mayBeMore := (len(hits) > q.limit || found.mayBeMore) && query.Limit < search.MaxLimit
	hits = hits[:min(len(hits), q.limit)]
	if mayBeMore {
		for _, hit := range hits {
			seen.Hashes = append(seen.Hashes, hitHash(hit)...)
		}
		result.Data.Cursor = encodeCursor(seen)
	}

	result.Coverage.Detector = Rules{Detector: Detector(found.Detector)}.in(q.caller.Project).Detector
	for _, warning := range found.Warnings {
		result.Warnings = append(result.Warnings, Warning{Code: warning.Code, Message: warning.Message})
	}
	if slices.ContainsFunc(hits, func(hit foundHit) bool { return hit.Abridged }) {
		result.Warnings = append(result.Warnings, warn(truncate.WarningCode,
			"the hits' links and extra are too large, so some are left out; get a chunk by its id to see them"))
	}
	result.Diagnostics.EmbeddingModel = found.Diagnostics.EmbeddingModel
	result.Diagnostics.Retrieval = &Retrieval{Diagnostics: found.Diagnostics}
	if !query.ClaimsOnly {
		result.Coverage.partial("chunks are prose: a conflict is shown only if a hit is one of its claims, or is cited by one")
	}
	result.Data.Hits = []Hit{}
	for _, hit := range hits {
		result.warnOf(hit.claim)
		result.Data.Hits = append(result.Data.Hits, hit.forReply(query.ClaimsOnly))
	}
	return r.attachToHits(ctx, result)
}

func (f foundHit) forReply(withClaim bool) Hit {
	claim := f.claim
	hit := Hit{
		Hit: f.Hit, Agent: cmp.Or(claim.Actor, f.Agent), ClaimKind: claim.Kind, State: claim.State,
		ValidFrom: claim.ValidFrom, ValidTo: claim.ValidTo, CorroboratedBy: claim.CorroboratedBy, Flags: claim.Flags,
	}
	if withClaim {
		claim.Support = nil
		claim.cutText(hitTextRunes)
		hit.ClaimHit = &ClaimHit{claim, f.Similarity, f.PassageIndex, f.MatchedPassage}
	}
	return hit
}

// idsOf names the hits that a conflict could bear on: claims, and the hashes of texts that may be cited.
func idsOf(hits []search.Hit) (claimIDs []ID, textHashes []string) {
	for _, hit := range hits {
		if hit.Cited || hit.ClaimID != 0 {
			textHashes = append(textHashes, hit.SHA256)
		}
		if hit.ClaimID != 0 {
			claimIDs = append(claimIDs, ID(hit.ClaimID))
		}
	}
	return claimIDs, textHashes
}

// attachToHits adds the open conflicts whose claims are among the hits or cite one, best hit first.
func (r presenter) attachToHits(ctx context.Context, result *Result) error {
	var hits []search.Hit
	for _, hit := range result.Data.Hits {
		hits = append(hits, hit.Hit)
	}
	claimIDs, textHashes := idsOf(hits)
	links, err := r.ConflictLinks(ctx, claimIDs, textHashes)
	if err != nil {
		return err
	}
	retrieval := result.Diagnostics.Retrieval
	for i, hit := range hits {
		for _, link := range links {
			retrieval.match(link, hit, i+1)
		}
	}
	var conflictIDs []ID
	for _, match := range retrieval.ConflictMatches {
		conflictIDs = append(conflictIDs, match.ConflictID)
	}
	err = r.attach(ctx, result, conflictIDs)
	slices.SortFunc(result.Conflicts, func(a, b Conflict) int { return slices.Index(conflictIDs, a.ID) - slices.Index(conflictIDs, b.ID) })
	return err
}

// match records a link if it concerns the hit. A citation counts for the text that it cites, wherever that now stands.
func (r *Retrieval) match(link ConflictLink, hit search.Hit, hitRank int) {
	direct := link.ChunkID == "" && link.ClaimID == ID(hit.ClaimID)
	cited := link.SHA256 == hit.SHA256 && (hit.ClaimID == 0 || link.ChunkID == hit.ChunkID)
	if !direct && !cited {
		return
	}
	at := slices.IndexFunc(r.ConflictMatches, func(m ConflictMatch) bool { return m.ConflictID == link.ConflictID })
	if at < 0 {
		at = len(r.ConflictMatches)
		r.ConflictMatches = append(r.ConflictMatches, ConflictMatch{ConflictID: link.ConflictID, BestFusedHitRank: hitRank})
	}
	match := &r.ConflictMatches[at]
	if direct {
		match.DirectClaimIDs = append(match.DirectClaimIDs, link.ClaimID)
		return
	}
	if len(match.SourceSupport) < maxMembersShown {
		match.SourceSupport = append(match.SourceSupport, SourceSupport{link.ClaimID, hit.ChunkID, hitRank})
	}
	if !slices.Contains(r.SupportingChunkIDs, hit.ChunkID) {
		r.SupportingChunkIDs = append(r.SupportingChunkIDs, hit.ChunkID)
	}
}
