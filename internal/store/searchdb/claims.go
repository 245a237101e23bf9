package searchdb

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/store"
)

// PutClaim makes a claim searchable when tx commits. It inserts only rows of its own, so concurrent
// claims do not conflict here. A claim with no vector from the project's model is left for the backlog.
func PutClaim(ctx context.Context, tx *store.Tx, caller scope.Caller, claim search.Claim) error {
	prepared := claim.Prepared
	var batch pgx.Batch
	var models search.Models
	queueModels(&batch, caller, &models)
	if err := tx.Send(ctx, &batch); err != nil {
		return err
	}
	if adopted := models.On(prepared.Model); adopted != models {
		// A rival's row that this snapshot cannot see fails the transaction, whose rerun then reads it.
		tx.Write(`INSERT INTO search_models (tenant, project, model, previous_model) VALUES ($1, $2, $3, $4)
			ON CONFLICT (tenant, project) DO UPDATE SET model = excluded.model, previous_model = excluded.previous_model`,
			scoped(caller, adopted.Current, adopted.Previous)...)
	}
	if prepared.AsPassage == nil {
		prepared.Model = ""
	}

	tx.Write(`INSERT INTO search_claims (tenant, project, claim_id, kind, recorded_at, valid_to, private_to, agent,
			model, packed_vector, query_vector, comparer_vector, sha256, claim_key, text, keywords)
		VALUES ($1, $2, $3, $4, $5, $6, NULLIF($7::text, ''), $8, $9, $10, $11, $12, $13, $14, $15, $16)`,
		scoped(caller, claim.ID, claim.Kind, claim.RecordedAt, claim.ValidTo, claim.PrivateTo, caller.Agent, prepared.Model,
			[]byte(prepared.AsPassage), []byte(prepared.AsQuery), []byte(prepared.ByComparer),
			chunk.HashText(prepared.Text), claim.Key, prepared.Text, prepared.Keywords)...)
	noteChange(tx, caller, claim.ID, false)
	return nil
}

// HideClaim leaves a claim to searches that include history or look back to before at.
// Only the first call for a claim counts.
func HideClaim(tx *store.Tx, caller scope.Caller, id int64, at time.Time) {
	tx.Write(`INSERT INTO search_hidden_claims (tenant, project, claim_id, hidden_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant, project, claim_id) DO NOTHING`, scoped(caller, id, at)...)
	noteChange(tx, caller, id, false)
}

// EraseClaim deletes a claim's text and vectors, and no search finds it again. Its segment still
// has the hashes of its terms, until search.Service.PurgeErased or the backlog builds that again.
func EraseClaim(tx *store.Tx, caller scope.Caller, id int64) {
	tx.Write(`DELETE FROM search_claims WHERE tenant = $1 AND project = $2 AND claim_id = $3`, scoped(caller, id)...)
	noteChange(tx, caller, id, true)
}

func noteChange(tx *store.Tx, caller scope.Caller, id int64, erased bool) {
	tx.Write(`INSERT INTO search_claim_changes (tenant, project, claim_id, change, erased) VALUES ($1, $2, $3, $4, $5)`,
		scoped(caller, id, rand.Int64(), erased)...)
}

func (c projectTx) SetClaimVectors(id int64, model string, vectors search.ClaimVectors) {
	c.Write(`UPDATE search_claims SET model = $4, packed_vector = $5, query_vector = $6, comparer_vector = $7
		WHERE tenant = $1 AND project = $2 AND claim_id = $3`,
		scoped(c.caller, id, model, []byte(vectors.AsPassage), []byte(vectors.AsQuery), []byte(vectors.ByComparer))...)
	noteChange(c.Tx, c.caller, id, false)
}

const selectChanges = `SELECT claim_id, change, erased FROM search_claim_changes WHERE tenant = $1 AND project = $2 ORDER BY claim_id`

// queueChanges folds a claim's changes into one version.
func queueChanges(batch *pgx.Batch, caller scope.Caller, into *[]search.ClaimChange) {
	var row search.ClaimChange
	fold := func() {
		if last := len(*into) - 1; last >= 0 && (*into)[last].ClaimID == row.ClaimID {
			(*into)[last].Version ^= row.Version
		} else {
			*into = append(*into, row)
		}
	}
	queueEach(batch, []any{&row.ClaimID, &row.Version, nil}, fold, selectChanges, scoped(caller)...)
}

func (c projectTx) UnpackedClaims(ctx context.Context) ([]search.UnpackedClaim, error) {
	return store.All(ctx, c, pgx.RowToStructByPos[search.UnpackedClaim], `
		SELECT claim_id, array_agg(change), bool_or(erased) FROM search_claim_changes WHERE tenant = $1 AND project = $2
		GROUP BY claim_id ORDER BY 3 DESC, 1`, scoped(c.caller)...)
}

func (c projectTx) MarkPacked(claims []search.UnpackedClaim) {
	var ids, changes []int64
	for _, claim := range claims {
		for _, change := range claim.Changes {
			ids, changes = append(ids, claim.ClaimID), append(changes, change)
		}
	}
	c.Write(`DELETE FROM search_claim_changes WHERE tenant = $1 AND project = $2
		AND (claim_id, change) IN (SELECT * FROM unnest($3::int8[], $4::int8[]))`, scoped(c.caller, ids, changes)...)
}

func (c projectTx) EachClaim(ctx context.Context, ids []int64, visit func(segment.AnalysedClaim, search.ClaimText)) error {
	if len(ids) == 0 {
		return nil
	}
	var batch pgx.Batch
	var claim segment.AnalysedClaim
	var text search.ClaimText
	var agent, kind string
	var validTo, hiddenAt *time.Time
	use := func() {
		claim.Agent, claim.Kind = segment.KeyOf(agent), segment.KeyOf(kind)
		claim.ValidToMicros, claim.HiddenMicros = segment.MicrosOrNever(validTo), segment.MicrosOrNever(hiddenAt)
		visit(claim, text)
	}
	queueEach(&batch, []any{
		&claim.ID, &agent, &kind, &claim.RecordedAt, &validTo, &claim.PrivateTo, &claim.Model, (*[]byte)(&claim.Vector), &text.Text, &text.Keywords, &hiddenAt,
	}, use, `
		SELECT claim_id, agent, kind, recorded_at, valid_to, COALESCE(private_to, ''), model, packed_vector, text, keywords,
			(SELECT hidden_at FROM search_hidden_claims h WHERE h.tenant = $1 AND h.project = $2 AND h.claim_id = c.claim_id)
		FROM search_claims c WHERE tenant = $1 AND project = $2 AND claim_id = ANY($3)`, scoped(c.caller, ids)...)
	return c.Send(ctx, &batch)
}

func (c projectTx) ComparedVectors(ctx context.Context, ids []int64, model string) (map[int64]rank.ComparedVectors, error) {
	found := make(map[int64]rank.ComparedVectors, len(ids))
	var batch pgx.Batch
	var id int64
	var row rank.ComparedVectors
	queueEach(&batch, []any{&id, (*[]byte)(&row.AsQuery), (*[]byte)(&row.ByComparer)}, func() { found[id] = row }, `
		SELECT claim_id, COALESCE(query_vector, packed_vector), comparer_vector FROM search_claims
		WHERE tenant = $1 AND project = $2 AND claim_id = ANY($3) AND model = $4`, scoped(c.caller, ids, model)...)
	return found, c.Send(ctx, &batch)
}

type claimRow struct {
	id int64
	search.Row
}

func scanClaim(row pgx.CollectableRow) (r claimRow, err error) {
	var sha256 string
	var claim search.Claim
	if err := row.Scan(&claim.ID, &sha256, &r.Agent, &claim.Key, &claim.RecordedAt, &r.Text, &r.RetiredAt); err != nil {
		return r, err
	}
	r.id, r.Coordinates = claim.ID, search.ClaimCoordinates(claim.ID, sha256)
	r.Metadata, err = claim.Metadata()
	return r, err
}

func (c projectTx) Claim(ctx context.Context, id int64) (*search.Row, error) {
	claim, found, err := store.One(ctx, c, scanClaim, `
		SELECT claim_id, sha256, agent, claim_key, recorded_at, text, least(valid_to,
			(SELECT hidden_at FROM search_hidden_claims h WHERE h.tenant = $1 AND h.project = $2 AND h.claim_id = c.claim_id))
		FROM search_claims c WHERE tenant = $1 AND project = $2 AND (private_to IS NULL OR private_to = $3) AND claim_id = $4`,
		scoped(c.caller, c.caller.Agent, id)...)
	return store.Optional(claim.Row, found, err)
}
