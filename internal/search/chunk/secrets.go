package chunk

import (
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/secret"
)

// Redaction says where a secret was left out, without repeating it.
type Redaction struct {
	SourceID   string `json:"source_id"`
	ChunkIndex uint32 `json:"chunk_index,omitzero"`
	Line       int    `json:"line,omitzero" doc:"In the text, from 1. It is absent for a secret in links, facets or extra."`
	Kind       string `json:"kind" doc:"What it looked like, such as an access token."`
}

// RemoveSecrets takes the credentials out of a checked record. It refuses one in a name,
// because two records would become one if their names differed only in the secret.
func (r *Record) RemoveSecrets() ([]Redaction, error) {
	for _, name := range [][2]string{{"source", r.Source}, {"source_id", r.SourceID}, {"source_config_id", r.SourceConfigID}} {
		if _, found := secret.Remove(name[1]); found != nil {
			return nil, fault.Field(name[0], "holds what looks like %s; name the source without it", found[0].Kind)
		}
	}
	var inText, elsewhere []secret.Finding
	r.Text, inText = secret.Remove(r.Text)
	r.Extra, elsewhere = secret.RemoveFromJSON(r.Extra)
	clean := func(name string, value *string) {
		var found []secret.Finding
		*value, found = secret.RemoveFromField(name, *value)
		elsewhere = append(elsewhere, found...)
	}
	clean("", &r.Links.FilePath)
	clean("", &r.Links.DuckDBRowKey)
	for i := range r.Links.ParentIDs {
		clean("", &r.Links.ParentIDs[i])
	}
	for name, values := range r.Facets {
		for i := range values {
			clean(name, &values[i])
		}
	}

	var redactions []Redaction
	for _, found := range inText {
		redactions = append(redactions, Redaction{r.SourceID, r.ChunkIndex, found.Line, found.Kind})
	}
	for _, found := range elsewhere {
		redactions = append(redactions, Redaction{r.SourceID, r.ChunkIndex, 0, found.Kind})
	}
	return redactions, nil
}
