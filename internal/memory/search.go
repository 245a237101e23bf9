package memory

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/fault"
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

func hitHash(hit search.Hit) []byte {
	digest := sha256.Sum256([]byte(hit.ChunkID))
	return digest[:shownHashBytes]
}

func (s searchCursor) count() int { return len(s.Hashes) / shownHashBytes }

func (s searchCursor) includes(hit search.Hit) bool {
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
		Lane: rank.Lane(q.Lane), IncludeHistory: q.IncludeHistory, AsOf: q.view.AsOf,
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
	found, err := s.Search.Search(ctx, q.caller, query)
	if err != nil {
		return err
	}
	result.Coverage.Detector = Rules{Detector: Detector(found.Detector)}.in(q.caller.Project).Detector
	mayBeMore := len(found.Hits) == query.Limit && query.Limit < search.MaxLimit
	hits := slices.DeleteFunc(found.Hits, seen.includes)
	hits = hits[:min(len(hits), q.limit)]
	if mayBeMore {
		for _, hit := range hits {
			seen.Hashes = append(seen.Hashes, hitHash(hit)...)
		}
		result.Data.Cursor = encodeCursor(seen)
	}

	for _, warning := range found.Warnings {
		result.Warnings = append(result.Warnings, Warning{Code: warning.Code, Message: warning.Message})
	}
	if slices.ContainsFunc(hits, func(hit search.Hit) bool { return hit.Abridged }) {
		result.Warnings = append(result.Warnings, warn("output_projection_truncated",
			"the hits' links and extra are too large, so some are left out; get a chunk by its id to see them"))
	}
	result.Diagnostics.Retrieval = &Retrieval{Diagnostics: found.Diagnostics}
	if !query.ClaimsOnly {
		result.Coverage.partial("chunks are prose: a conflict is shown only if a hit is one of its claims, or is cited by one")
	}
	// Most searches meet no claim and no conflict, and then this reads nothing.
	r := presenter{s.Store.Reader(q.caller, q.view), q.at}
	if err := r.describeHits(ctx, result, hits, query.ClaimsOnly); err != nil {
		return err
	}
	return r.attachToHits(ctx, result)
}

func (r presenter) describeHits(ctx context.Context, result *Result, hits []search.Hit, asClaims bool) error {
	claimIDs, _ := idsOf(hits)
	claims, err := r.claimsByID(ctx, claimIDs, false)
	result.Data.Hits = []Hit{}
	for _, found := range hits {
		claim := claims[ID(found.ClaimID)]
		if found.ClaimID != 0 && (claim.ID == 0 || claim.State == Forgotten) {
			continue // it was forgotten while the search ran
		}
		hit := Hit{Hit: found, Flags: claim.Flags}
		result.warnOf(claim)
		if asClaims {
			claim.Support = nil
			claim.cutText(hitTextRunes)
			hit.ClaimHit = &ClaimHit{claim, found.Similarity, found.PassageIndex, found.MatchedPassage}
		}
		result.Data.Hits = append(result.Data.Hits, hit)
	}
	return err
}

// idsOf names the hits that a conflict could bear on: claims, and chunks that may be cited.
func idsOf(hits []search.Hit) (claimIDs []ID, chunkIDs []string) {
	for _, hit := range hits {
		if hit.Cited || hit.ClaimID != 0 {
			chunkIDs = append(chunkIDs, hit.ChunkID)
		}
		if hit.ClaimID != 0 {
			claimIDs = append(claimIDs, ID(hit.ClaimID))
		}
	}
	return claimIDs, chunkIDs
}

// attachToHits adds the open conflicts whose claims are among the hits or cite one, best hit first.
func (r presenter) attachToHits(ctx context.Context, result *Result) error {
	var hits []search.Hit
	for _, hit := range result.Data.Hits {
		hits = append(hits, hit.Hit)
	}
	claimIDs, chunkIDs := idsOf(hits)
	links, err := r.ConflictLinks(ctx, claimIDs, chunkIDs)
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

// match records an link if it concerns the hit. A citation counts only while its hash matches.
func (r *Retrieval) match(link ConflictLink, hit search.Hit, hitRank int) {
	direct := link.ChunkID == "" && link.ClaimID == ID(hit.ClaimID)
	if !direct && (link.ChunkID != hit.ChunkID || link.SHA256 != hit.SHA256) {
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
