package grants

var search = Matrix{
	"search_models":        {Runtime: appendEdit, Audit: read},
	"search_locks":         {Runtime: appendEdit},
	"collection_changes":   {Runtime: appendEdit},
	"search_leases":        {Runtime: appendEdit},
	"chunks":               {Runtime: readWrite, Audit: read},
	"search_segments":      {Runtime: readWrite, Audit: read},
	"search_blocks":        {Runtime: appendErase, Audit: read},
	"search_claims":        {Runtime: readWrite, Audit: read},
	"search_hidden_claims": {Runtime: appendOnly, Audit: read},
	"search_claim_changes": {Runtime: appendErase, Audit: read},
}
