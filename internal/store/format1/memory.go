package format1

import (
	"cmp"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

type rememberRequest struct {
	Action string `json:"action"`
	Scope  struct {
		PrivacyTier string `json:"privacy_tier"`
	} `json:"scope"`
	Kind       string     `json:"kind"`
	Text       string     `json:"text"`
	Subject    string     `json:"subject"`
	Predicate  string     `json:"predicate"`
	Value      wire.Raw   `json:"value"`
	Polarity   *int       `json:"polarity"`
	ManyValued bool       `json:"many_valued"`
	Confidence *float64   `json:"confidence"`
	ValidFrom  *time.Time `json:"valid_from"`
	ValidTo    *time.Time `json:"valid_to"`
	Origin     string     `json:"origin"`
	Support    []citation `json:"support,omitempty"`
	ID         int64      `json:"id"`
	Reason     string     `json:"reason"`
	ConflictID int64      `json:"conflict_id"`
	Keep       []int64    `json:"keep,omitempty"`
	Revision   int64      `json:"expected_revision"`
	To         int64      `json:"to"`
	Relation   string     `json:"relation"`
}

type citation struct {
	SourceConfigID string `json:"source_config_id"`
	Source         string `json:"source"`
	SourceID       string `json:"source_id"`
	ChunkID        string `json:"chunk_id"`
	ContentSHA256  string `json:"content_sha256"`
	Excerpt        string `json:"excerpt"`
	Relation       string `json:"relation"`
}

func (r rememberRequest) checked() (any, error) {
	trim(&r.Action, &r.Reason, &r.Relation, &r.Scope.PrivacyTier)
	if r.Action != "record" && r.Action != "supersede" {
		r.Scope.PrivacyTier = ""
		return r, nil
	}
	if r.Action == "record" {
		r.Scope.PrivacyTier = cmp.Or(r.Scope.PrivacyTier, "t1_project")
	}
	trim(&r.Kind, &r.Text, &r.Subject, &r.Predicate, &r.Origin)
	r.Polarity, r.Confidence, r.Origin = cmp.Or(r.Polarity, new(1)), cmp.Or(r.Confidence, new(1.0)), cmp.Or(r.Origin, "operator_asserted")
	for _, at := range []*time.Time{r.ValidFrom, r.ValidTo} {
		if at != nil {
			*at = at.UTC().Truncate(time.Microsecond)
		}
	}
	for i := range r.Support {
		c := &r.Support[i]
		c.Relation, c.ContentSHA256 = cmp.Or(c.Relation, "supports"), strings.ToLower(c.ContentSHA256)
		trim(&c.SourceConfigID, &c.Source, &c.SourceID, &c.ChunkID, &c.ContentSHA256, &c.Relation)
	}
	if r.Value.Kind() == 'n' {
		r.Value = nil
	}
	return r, nil
}
