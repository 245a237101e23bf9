package searchdb

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/analysis"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/cockroach"
	"github.com/fleetline/fleetline/internal/store/trustdb"
)

const (
	// maxExactClaims is the size up to which scanning a project's claims beats the vector index.
	maxExactClaims = 2000
	// The vector index is asked for overfetch times the claims wanted, and at least minFetched,
	// which leaves room for those that a filter then leaves out.
	overfetch, minFetched = 2, 40
)

// The statements that a search runs. Those on claims share a subquery that gives a claim's length,
// or null if the caller cannot find it. Its arguments, $1 to $11, come from filterArgs.
const (
	selectBlocks = `
		SELECT s.id, t.term % s.block_count,
			(SELECT postings FROM search_blocks b WHERE b.segment_id = s.id AND b.block = t.term % s.block_count)
		FROM search_segments s, unnest($3::int8[]) AS t (term) WHERE s.tenant = $1 AND s.project = $2 AND s.id <> ALL($4)`

	selectClaimTotals = `
		SELECT count(*), COALESCE(sum(length), 0)::int8, count(*) FILTER (WHERE model <> $4) FROM search_claims
		WHERE tenant = $1 AND project = $2 AND (private_to IS NULL OR private_to = $3)`

	selectClaimPostings = `
		SELECT term, claim_id, occurrences, COALESCE((
			SELECT c.length FROM search_claims c
			WHERE c.tenant = $1 AND c.project = $2 AND c.claim_id = x.claim_id AND (c.private_to IS NULL OR c.private_to = $3)
				AND c.recorded_at BETWEEN $7 AND $8 AND ($9 = '' OR c.agent = $9) AND c.claim_id <> ALL($11)
				AND ($10 = '' OR (SELECT kind FROM claims k WHERE k.id = c.claim_id AND k.tenant = $1 AND k.project = $2) = $10)
				AND ($6 OR (COALESCE(c.valid_to > $5, true) AND COALESCE((
					SELECT hidden_at FROM search_hidden_claims h WHERE h.tenant = $1 AND h.project = $2 AND h.claim_id = c.claim_id
				) > $4, true)))
		), 0)
		FROM search_claim_postings x WHERE tenant = $1 AND project = $2 AND term = ANY($12)`

	// Adding zero hides the distance from the planner, which would otherwise use the vector index.
	selectExactClaims = `
		SELECT claim_id FROM search_claim_vectors x
		WHERE tenant = $1 AND project = $2 AND model = $12 AND (
			SELECT c.length FROM search_claims c
			WHERE c.tenant = $1 AND c.project = $2 AND c.claim_id = x.claim_id AND (c.private_to IS NULL OR c.private_to = $3)
				AND c.recorded_at BETWEEN $7 AND $8 AND ($9 = '' OR c.agent = $9) AND c.claim_id <> ALL($11)
				AND ($10 = '' OR (SELECT kind FROM claims k WHERE k.id = c.claim_id AND k.tenant = $1 AND k.project = $2) = $10)
				AND ($6 OR (COALESCE(c.valid_to > $5, true) AND COALESCE((
					SELECT hidden_at FROM search_hidden_claims h WHERE h.tenant = $1 AND h.project = $2 AND h.claim_id = c.claim_id
				) > $4, true)))
		) IS NOT NULL
		ORDER BY (embedding <=> $13::vector) + 0 LIMIT $14`

	// CockroachDB leaves its index unused if the inner query has any other filter.
	selectIndexedClaims = `
		SELECT claim_id FROM (
			SELECT claim_id FROM search_claim_vectors WHERE tenant = $1 AND project = $2 AND model = $12
			ORDER BY embedding <=> $13::vector LIMIT $14
		) AS x WHERE (
			SELECT c.length FROM search_claims c
			WHERE c.tenant = $1 AND c.project = $2 AND c.claim_id = x.claim_id AND (c.private_to IS NULL OR c.private_to = $3)
				AND c.recorded_at BETWEEN $7 AND $8 AND ($9 = '' OR c.agent = $9) AND c.claim_id <> ALL($11)
				AND ($10 = '' OR (SELECT kind FROM claims k WHERE k.id = c.claim_id AND k.tenant = $1 AND k.project = $2) = $10)
				AND ($6 OR (COALESCE(c.valid_to > $5, true) AND COALESCE((
					SELECT hidden_at FROM search_hidden_claims h WHERE h.tenant = $1 AND h.project = $2 AND h.claim_id = c.claim_id
				) > $4, true)))
		) IS NOT NULL`

	selectChunkVectors = `SELECT doc, packed_vector FROM chunks WHERE tenant = $1 AND project = $2 AND doc = ANY($3)`
)

// filterArgs returns the tenant, the project, the agent and the filter as $1 to $11, and then args.
func (c projectTx) filterArgs(filter search.ClaimFilter, args ...any) []any {
	never := time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
	return append(scoped(c.caller, c.caller.Agent, cmp.Or(filter.AsOf, never), filter.ValidAt, filter.IncludeHistory,
		filter.Since, cmp.Or(filter.Until, never), filter.Agent, filter.Kind, append([]int64{}, filter.Excluded...)), args...)
}

func (c projectTx) Lookup(ctx context.Context, lookup search.Lookup) (search.LookupResult, error) {
	terms := make([]int64, len(lookup.Terms))
	for i, term := range lookup.Terms {
		terms[i] = int64(term)
	}
	var found search.LookupResult
	var batch pgx.Batch
	queueModels(&batch, c.caller, &found.Models)
	rules := memory.DefaultRules()
	trustdb.QueueRules(&batch, c.caller.Tenant, memory.RulesSection, new(int64), &rules)
	if lookup.WithChunks {
		queueSegments(&batch, c.caller, &found.Segments)
		blocks := map[rank.BlockKey]segment.Block{}
		var key rank.BlockKey
		var block []byte
		queueEach(&batch, []any{&key.Segment, &key.Block, &block}, func() { blocks[key] = block },
			selectBlocks, scoped(c.caller, terms, append([]int64{}, lookup.CachedSegments...))...)
		found.Index.Blocks = blocks
	}
	if lookup.WithClaims {
		c.queueClaims(&batch, terms, lookup, &found)
	}
	err := c.Send(ctx, &batch)
	found.Detector = string(rules.Detector)
	return found, err
}

func (c projectTx) queueClaims(batch *pgx.Batch, terms []int64, lookup search.Lookup, found *search.LookupResult) {
	claims := &found.Index.Claims
	queueEach(batch, []any{&claims.Count, &claims.TotalLength, &found.PendingClaims}, func() {},
		selectClaimTotals, scoped(c.caller, c.caller.Agent, lookup.Model)...)
	claims.Postings = map[analysis.Term][]rank.ClaimPosting{}
	var term analysis.Term
	var posting rank.ClaimPosting
	keepFindable := func() {
		if posting.Length > 0 {
			claims.Postings[term] = append(claims.Postings[term], posting)
		}
	}
	queueEach(batch, []any{&term, &posting.Claim, &posting.Count, &posting.Length}, keepFindable,
		selectClaimPostings, c.filterArgs(lookup.Claims, terms)...)
}

func (c projectTx) NearestClaims(ctx context.Context, to vector.Packed, model string, filter search.ClaimFilter, depth, total int) ([]int64, error) {
	if total > maxExactClaims {
		fetched := max(minFetched, overfetch*depth)
		c.useVectorIndex(fetched)
		nearest, err := store.All(ctx, c, pgx.RowTo[int64], selectIndexedClaims, c.filterArgs(filter, model, to.String(), fetched)...)
		// Too few are left if the nearest are hidden, or belong to a larger project in the same index.
		if err != nil || len(nearest) >= depth {
			return nearest, err
		}
	}
	return store.All(ctx, c, pgx.RowTo[int64], selectExactClaims, c.filterArgs(filter, model, to.String(), depth)...)
}

// useVectorIndex sets the vector index to return the given number of rows, for the rest of the transaction.
func (c projectTx) useVectorIndex(rows int) {
	if c.Engine == store.Cockroach {
		c.Write(cockroach.WidenVectorSearch)
		return
	}
	// The caller has counted the project's claims, which the planner cannot, so sorting them all is ruled out.
	c.Write(`SELECT set_config('hnsw.ef_search', $1, true), set_config('hnsw.iterative_scan', 'relaxed_order', true),
		set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`, strconv.Itoa(rows))
}

func splitRefs(refs []rank.Ref) (docs, claims []int64) {
	for _, ref := range refs {
		if ref.Claim != 0 {
			claims = append(claims, ref.Claim)
		} else {
			docs = append(docs, ref.Doc)
		}
	}
	return docs, claims
}

func (c projectTx) Details(ctx context.Context, refs []rank.Ref, model string) (map[rank.Ref]rank.Details, error) {
	found := make(map[rank.Ref]rank.Details, len(refs))
	if len(refs) == 0 {
		return found, nil
	}
	docs, claims := splitRefs(refs)
	var batch pgx.Batch
	var id int64
	var packed []byte
	var recordedAt time.Time
	if len(docs) > 0 {
		queueEach(&batch, []any{&id, &packed}, func() { found[rank.Ref{Doc: id}] = rank.Details{Vector: packed} },
			selectChunkVectors, scoped(c.caller, docs)...)
	}
	if len(claims) > 0 {
		queueEach(&batch, []any{&id, &recordedAt, &packed}, func() { found[rank.Ref{Claim: id}] = rank.Details{Vector: packed, Time: recordedAt} }, `
			SELECT claim_id, recorded_at, CASE WHEN model = $4 THEN packed_vector END FROM search_claims
			WHERE tenant = $1 AND project = $2 AND claim_id = ANY($3) AND (private_to IS NULL OR private_to = $5)`,
			scoped(c.caller, claims, model, c.caller.Agent)...)
	}
	return found, c.Send(ctx, &batch)
}

func (c projectTx) Excerpts(ctx context.Context, refs []rank.Ref, maxRunes int) (map[rank.Ref]search.Row, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	docs, claimIDs := splitRefs(refs)
	var batch pgx.Batch
	var chunks []search.Row
	var claims []claimRow
	if len(docs) > 0 {
		store.QueueAll(&batch, &chunks, excerptScanner(), `
			SELECT doc, chunk_id, source_config_id, source, source_id, sha256, chunk_index, agent, changed_at, metadata, left(text, $4::int4),
				(SELECT 1 FROM claim_citations x WHERE x.sha256 = c.sha256 AND x.tenant = $1 AND x.project = $2 LIMIT 1) IS NOT NULL
			FROM chunks c WHERE tenant = $1 AND project = $2 AND doc = ANY($3)`, scoped(c.caller, docs, maxRunes)...)
	}
	if len(claimIDs) > 0 {
		store.QueueAll(&batch, &claims, scanClaim, `
			SELECT claim_id, sha256, agent, metadata, left(text, $4::int4), least(valid_to,
				(SELECT hidden_at FROM search_hidden_claims h WHERE h.tenant = $1 AND h.project = $2 AND h.claim_id = c.claim_id))
			FROM search_claims c WHERE tenant = $1 AND project = $2 AND claim_id = ANY($3)`, scoped(c.caller, claimIDs, maxRunes)...)
	}
	err := c.FinishView(ctx, &batch)
	rows := make(map[rank.Ref]search.Row, len(refs))
	for _, row := range chunks {
		rows[rank.Ref{Doc: row.Doc}] = row
	}
	for _, claim := range claims {
		rows[rank.Ref{Claim: claim.id}] = claim.Row
	}
	return rows, err
}
