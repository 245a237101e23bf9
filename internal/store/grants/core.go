package grants

var core = Matrix{
	"schema_migrations": {Runtime: read, Feed: read, Audit: read, Publication: read, Ceremony: read},
	"tenants":           {Runtime: appendOnly, Audit: read, Ceremony: read},
	"projects":          {Runtime: appendOnly, Audit: read, Ceremony: read},
	"api_keys":          {Runtime: appendOnly},
	"idempotency_keys":  {Runtime: appendOnly},
	"outbox":            {Runtime: appendOnly, Feed: read, Audit: read, Ceremony: insertOnly},
	"outbox_pending":    {Runtime: appendOnly, Feed: "SELECT, DELETE", Audit: read, Ceremony: appendOnly},

	"receipt_keys":         {Runtime: appendOnly, Audit: read, Publication: read, Ceremony: read},
	"checkpoint_keys":      {Runtime: read, Feed: appendOnly, Audit: read, Publication: read, Ceremony: read},
	"revoked_receipt_keys": {Runtime: read, Audit: read, Publication: read, Ceremony: appendOnly},
}
