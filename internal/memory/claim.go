package memory

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// Kind is the sort of thing that a claim says.
type Kind string

var (
	assertiveKinds = []Kind{"decision", "fact", "constraint", "preference", "procedure"}
	passiveKinds   = []Kind{"observation", "note", "open_question"}
)

// Kinds lists every kind, first those that can conflict.
func Kinds() []Kind { return slices.Concat(assertiveKinds, passiveKinds) }

// State is where a claim stands.
type State string

// The states. Active and disputed claims are current.
const (
	Active     State = "active"
	Disputed   State = "disputed"
	Superseded State = "superseded"
	Retracted  State = "retracted"
	Forgotten  State = "forgotten"
	// Expired is never stored: it is how a current claim reads once its window has ended.
	Expired State = "expired"
	// Upcoming is never stored either: it is how an active claim reads until its window begins.
	Upcoming State = "upcoming"
)

func (s State) current() bool { return s == Active || s == Disputed }

// live also holds for a claim that will be current.
func (s State) live() bool { return s.current() || s == Upcoming }

// The privacy tiers that a claim can have.
const (
	TierPrivate = "t0_private"
	TierProject = "t1_project"
)

// Origin is the only origin that a claim can have.
const Origin = "operator_asserted"

// Statement is the part of a claim that never changes, except that forgetting
// erases its text, value and support.
type Statement struct {
	ID          ID         `json:"id"`
	Kind        Kind       `json:"kind"`
	Text        string     `json:"text"`
	Subject     Optional   `json:"subject" nullable:"true"`
	Predicate   Optional   `json:"predicate" nullable:"true"`
	Value       wire.Raw   `json:"value"`
	Polarity    int        `json:"polarity" doc:"1 affirms the value, -1 denies it."`
	ManyValued  bool       `json:"many_valued"`
	Confidence  float64    `json:"confidence"`
	ValidFrom   *time.Time `json:"valid_from"`
	ValidTo     *time.Time `json:"valid_to"`
	Origin      string     `json:"origin"`
	Actor       string     `json:"actor"`
	PrivacyTier string     `json:"privacy_tier" enum:"t0_private,t1_project"`
	Support     []Support  `json:"support"`
	CreatedAt   time.Time  `json:"created_at"`
}

// Key returns what the statement is about.
func (s Statement) Key() Key { return Key{string(s.Subject), string(s.Predicate)} }

// PrivateTo returns the only agent who may see the statement, or "" if the project may.
func (s Statement) PrivateTo() string {
	if s.PrivacyTier == TierPrivate {
		return s.Actor
	}
	return ""
}

// Comparable reports whether the detector looks at the statement.
func (s Statement) Comparable() bool {
	return slices.Contains(assertiveKinds, s.Kind) && s.Key().whole() && len(s.Value) > 0
}

// Claim is a statement, with where it stands.
type Claim struct {
	Statement        `json:",embed"`
	Project          string          `json:"project"`
	ClaimKey         Optional        `json:"claim_key" nullable:"true"`
	State            State           `json:"state" enum:"active,disputed,upcoming,superseded,retracted,expired,forgotten"`
	SupersededBy     ID              `json:"superseded_by" nullable:"true"`
	Revision         int64           `json:"revision"`
	ConflictEligible bool            `json:"conflict_eligible"`
	UpdatedAt        time.Time       `json:"updated_at"`
	ConflictIDs      []ID            `json:"conflict_ids" doc:"The open conflicts that it is in."`
	Relations        []Relation      `json:"relations"`
	Flags            []Flag          `json:"flags" doc:"Reasons to doubt it. They are worked out at recall."`
	CorroboratedBy   []Corroboration `json:"corroborated_by,omitempty" doc:"In a search or a brief: the other agents that say the same."`
	TextTruncated    bool            `json:"text_truncated,omitzero"`
	ValueElided      bool            `json:"value_elided,omitzero"`
}

// Citation names the evidence for a claim.
type Citation struct {
	SourceConfigID string `json:"source_config_id"`
	Source         string `json:"source"`
	SourceID       string `json:"source_id"`
	ChunkID        string `json:"chunk_id,omitzero" doc:"If given, the citation must match that stored chunk."`
	ContentSHA256  string `json:"content_sha256,omitzero" doc:"The chunk's sha256. Required with chunk_id."`
	Excerpt        string `json:"excerpt,omitzero"`
	Relation       string `json:"relation,omitzero"`
}

// Support is a citation, with whether it still holds.
type Support struct {
	Citation      `json:",embed"`
	ID            int                `json:"id"`
	State         string             `json:"state" enum:"current,stale,unchecked"`
	ObservedAt    time.Time          `json:"observed_at"`
	InvalidatedAt *time.Time         `json:"invalidated_at" doc:"When it went stale, if an ingest in this project did that."`
	MovedTo       *chunk.Coordinates `json:"moved_to,omitzero" doc:"Where the cited text is now, if it has moved."`
}

// The states of support.
const (
	SupportCurrent   = "current"
	SupportStale     = "stale"     // its text has changed or gone
	SupportUnchecked = "unchecked" // it cites no stored chunk
)

// The relations between claims.
const (
	DependsOn = "depends_on"
	Supports  = "supports"
)

// Relation leads from a claim to another.
type Relation struct {
	Relation string `json:"relation" enum:"depends_on,supports"`
	To       ID     `json:"to"`
}

// Flag is a reason to doubt a claim.
type Flag struct {
	Code    string `json:"code" doc:"stale_support, or depends_on_ and the state of the claim depended on."`
	ClaimID ID     `json:"claim_id,omitzero"`
	ChunkID string `json:"chunk_id,omitzero"`
}

// The types of a claim's events.
const (
	ClaimRecorded   = "claim.recorded"
	ClaimDisputed   = "claim.disputed"
	ClaimRestored   = "claim.restored"
	ClaimSuperseded = "claim.superseded"
	ClaimRetracted  = "claim.retracted"
	ClaimForgotten  = "claim.forgotten"
	ClaimRelated    = "claim.related"
)

// ClaimEvent is one revision of a claim.
type ClaimEvent struct {
	EventID  uuid.UUID `json:"event_id,omitzero"`
	Type     string    `json:"type"`
	ClaimID  ID        `json:"claim_id"`
	Revision int64     `json:"revision"`
	State    State     `json:"state"`
	Actor    string    `json:"actor"`
	At       time.Time `json:"at"`

	Reason       string `json:"reason,omitzero"`
	ConflictID   ID     `json:"conflict_id,omitzero"`
	Supersedes   ID     `json:"supersedes,omitzero"`
	SupersededBy ID     `json:"superseded_by,omitzero"`
	Relation     string `json:"relation,omitzero"`
	To           ID     `json:"to,omitzero"`
	// Text and Value are set on the event that recorded the claim, in a history.
	Text  string   `json:"text,omitzero"`
	Value wire.Raw `json:"value,omitzero"`
}

func (c *Claim) cutText(runes int) {
	if cut := firstRunes(c.Text, runes); cut != c.Text {
		c.Text, c.TextTruncated = cut, true
	}
}
