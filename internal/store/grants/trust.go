package grants

var trust = Matrix{
	"key_revocations":      {Runtime: appendOnly, Feed: read},
	"published_projects":   {Runtime: appendErase, Audit: read},
	"rulebook_versions":    {Runtime: appendOnly, Audit: read, Ceremony: appendOnly},
	"rulebook_activations": {Runtime: read, Audit: read, Ceremony: appendOnly},
}
