package searchdb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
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
	if prepared.Vector == nil {
		prepared.Model = ""
	}

	metadata, err := claim.Metadata()
	if err != nil {
		return err
	}
	terms, counts := []int64{}, []int64{}
	for term, count := range prepared.Document.Counts {
		terms, counts = append(terms, int64(term)), append(counts, int64(count))
	}
	tx.Write(`INSERT INTO search_claims (tenant, project, claim_id, length, recorded_at, valid_to, private_to, agent,
			model, packed_vector, sha256, metadata, text, terms, index_version)
		VALUES ($1, $2, $3, $4, $5, $6, NULLIF($7::text, ''), $8, $9, $10, $11, $12, $13, $14, $15)`,
		scoped(caller, claim.ID, max(prepared.Document.Length, 1), claim.RecordedAt, claim.ValidTo, claim.PrivateTo, caller.Agent,
			prepared.Model, []byte(prepared.Vector), chunk.HashText(prepared.Text), string(metadata), prepared.Text, terms, segment.Version)...)
	tx.Write(`INSERT INTO search_claim_postings (tenant, project, claim_id, term, occurrences)
		SELECT $1::text, $2::text, $3::int8, * FROM unnest($4::int8[], $5::int8[])`, scoped(caller, claim.ID, terms, counts)...)
	indexVector(tx, caller, claim.ID, prepared.Model, prepared.Vector)
	return nil
}

func indexVector(tx *store.Tx, caller scope.Caller, id int64, model string, packed vector.Packed) {
	if len(packed) > 0 {
		tx.Write(`INSERT INTO search_claim_vectors (tenant, project, claim_id, model, embedding) VALUES ($1, $2, $3, $4, $5::vector)`,
			scoped(caller, id, model, packed.String())...)
	}
}

func unindexVector(tx *store.Tx, caller scope.Caller, id int64) {
	tx.Write(`DELETE FROM search_claim_vectors WHERE tenant = $1 AND project = $2 AND claim_id = $3`, scoped(caller, id)...)
}

// HideClaim leaves a claim to searches that include history or look back to before at.
// Only the first call for a claim counts.
func HideClaim(tx *store.Tx, caller scope.Caller, id int64, at time.Time) {
	tx.Write(`INSERT INTO search_hidden_claims (tenant, project, claim_id, hidden_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant, project, claim_id) DO NOTHING`, scoped(caller, id, at)...)
}

// EraseClaim deletes a claim's text, terms and vector.
func EraseClaim(tx *store.Tx, caller scope.Caller, id int64) {
	tx.Write(`DELETE FROM search_claim_postings WHERE tenant = $1 AND project = $2 AND claim_id = $3
		AND term = ANY((SELECT terms FROM search_claims WHERE tenant = $1 AND project = $2 AND claim_id = $3)::int8[])`,
		scoped(caller, id)...)
	tx.Write(`DELETE FROM search_claims WHERE tenant = $1 AND project = $2 AND claim_id = $3`, scoped(caller, id)...)
	unindexVector(tx, caller, id)
}

type claimRow struct {
	id int64
	search.Row
}

func scanClaim(row pgx.CollectableRow) (r claimRow, err error) {
	var sha256 string
	err = row.Scan(&r.id, &sha256, &r.Agent, &r.Metadata, &r.Text, &r.RetiredAt)
	r.Coordinates = search.ClaimCoordinates(r.id, sha256)
	return r, err
}

func (c projectTx) Claim(ctx context.Context, id int64) (*search.Row, error) {
	claim, found, err := store.One(ctx, c, scanClaim, `
		SELECT claim_id, sha256, agent, metadata, text, least(valid_to,
			(SELECT hidden_at FROM search_hidden_claims h WHERE h.tenant = $1 AND h.project = $2 AND h.claim_id = c.claim_id))
		FROM search_claims c WHERE tenant = $1 AND project = $2 AND (private_to IS NULL OR private_to = $3) AND claim_id = $4`,
		scoped(c.caller, c.caller.Agent, id)...)
	return store.Optional(claim.Row, found, err)
}
