package memory

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

const (
	maxTextBytes     = 100_000
	maxSupport       = 32
	maxSourceIDBytes = 4096
	maxExcerptBytes  = 8000
	maxRelationBytes = 64
	maxReasonBytes   = 4000
)

// check trims the draft and fills in its defaults, so that two spellings of one request are equal.
// It lets the kind be empty, since a superseding claim inherits one.
func (d *Draft) check() (err error) {
	trim((*string)(&d.Kind), &d.Text, &d.Subject, &d.Predicate, &d.Origin)
	d.Polarity, d.Confidence, d.Origin = cmp.Or(d.Polarity, new(1)), cmp.Or(d.Confidence, new(1.0)), cmp.Or(d.Origin, Origin)
	d.ValidFrom, d.ValidTo = asStored(d.ValidFrom), asStored(d.ValidTo)

	_, keyErr := NewKey(d.Subject, d.Predicate)
	err = cmp.Or(oneOf("kind", cmp.Or(d.Kind, "fact"), Kinds()...), chunk.CheckText("text", d.Text, maxTextBytes), keyErr,
		oneOf("origin", d.Origin, Origin), checkYear("valid_from", d.ValidFrom), checkYear("valid_to", d.ValidTo))
	switch {
	case err != nil:
		return err
	case *d.Polarity != 1 && *d.Polarity != -1:
		return fault.Field("polarity", "must be 1, to affirm the value, or -1, to deny it")
	case *d.Confidence < 0 || *d.Confidence > 1:
		return fault.Field("confidence", "must be from 0 to 1")
	case d.ValidFrom != nil && d.ValidTo != nil && !d.ValidTo.After(*d.ValidFrom):
		return fault.Field("valid_to", "must be after valid_from")
	case len(d.Support) > maxSupport:
		return fault.Field("support", "has %d citations; the limit is %d", len(d.Support), maxSupport)
	}
	support := make([]Citation, len(d.Support))
	for i, citation := range d.Support {
		if support[i], err = citation.checked(fmt.Sprintf("support[%d].", i)); err != nil {
			return err
		}
	}
	d.Support = support
	d.Value, err = checkValue(d.Value)
	return err
}

func asStored(at *time.Time) *time.Time {
	if at == nil {
		return nil
	}
	return new(at.UTC().Truncate(time.Microsecond))
}

func checkYear(field string, at *time.Time) error {
	if at != nil && (at.UTC().Year() < 1 || at.UTC().Year() > 9999) {
		return fault.Field(field, "must lie in the years 1 to 9999, in UTC")
	}
	return nil
}

func (c Citation) checked(prefix string) (_ Citation, err error) {
	label := func(field string, value *string, maxBytes int) {
		if err == nil {
			*value, err = wire.Label(prefix+field, *value, maxBytes)
		}
	}
	c.Relation, c.ContentSHA256 = cmp.Or(c.Relation, Supports), strings.ToLower(strings.TrimSpace(c.ContentSHA256))
	label("source_config_id", &c.SourceConfigID, maxLabelBytes)
	label("source", &c.Source, maxLabelBytes)
	label("source_id", &c.SourceID, maxSourceIDBytes)
	label("relation", &c.Relation, maxRelationBytes)
	if c.ChunkID != "" {
		label("chunk_id", &c.ChunkID, maxLabelBytes)
	}
	digest, hexErr := hex.DecodeString(c.ContentSHA256)
	switch {
	case err != nil:
		return c, err
	case len(c.Excerpt) > maxExcerptBytes:
		return c, fault.TooLong(prefix+"excerpt", len(c.Excerpt), maxExcerptBytes)
	case (c.ChunkID != "" || c.ContentSHA256 != "") && (hexErr != nil || len(digest) != 32):
		return c, fault.Field(prefix+"content_sha256", "must be the 64 hex digits of the cited text's SHA-256")
	}
	return c, nil
}

// statement returns what a checked draft states.
func (d Draft) statement(id ID, actor, privacyTier string, at time.Time) Statement {
	statement := Statement{
		ID: id, Kind: d.Kind, Text: d.Text, Subject: Optional(fold(d.Subject)), Predicate: Optional(fold(d.Predicate)),
		Value: d.Value, Polarity: *d.Polarity, ManyValued: d.ManyValued, Confidence: *d.Confidence,
		ValidFrom: d.ValidFrom, ValidTo: d.ValidTo, Origin: d.Origin, Actor: actor, PrivacyTier: privacyTier, CreatedAt: at,
	}
	for i, citation := range d.Support {
		support := Support{Citation: citation, ID: i + 1, State: SupportCurrent, ObservedAt: at}
		if citation.ChunkID == "" {
			support.State = SupportUnchecked
		}
		statement.Support = append(statement.Support, support)
	}
	return statement
}

// keywords are words that find the claim, besides those of its text.
func (d Draft) keywords() string { return d.Subject + " " + d.Predicate + " " + plainValue(d.Value) }

// checkSupport refuses a citation that does not describe its chunk as it is now.
func checkSupport(ctx context.Context, reader Reader, statement Statement) error {
	chunks, err := reader.Chunks(ctx, statement.citedChunks())
	if err != nil {
		return err
	}
	for i, cited := range statement.Support {
		field := fmt.Sprintf("support[%d].", i)
		switch stored, found := chunks[cited.ChunkID]; {
		case cited.ChunkID == "":
		case !found:
			return fault.Field(field+"chunk_id", "names no chunk of this project; take it from a search hit")
		case cited.ContentSHA256 != stored.SHA256:
			return fault.Field(field+"content_sha256", "does not match the chunk, which may have changed; get the chunk again")
		case cited.SourceConfigID != stored.SourceConfigID:
			return fault.Field(field+"source_config_id", "must be the chunk's own, %q", stored.SourceConfigID)
		case cited.Source != stored.Source:
			return fault.Field(field+"source", "must be the chunk's own, %q", stored.Source)
		case cited.SourceID != stored.SourceID:
			return fault.Field(field+"source_id", "must be the chunk's own, %q", stored.SourceID)
		}
	}
	return nil
}

func (s Statement) citedChunks() (chunkIDs []string) {
	for _, support := range s.Support {
		if support.ChunkID != "" {
			chunkIDs = append(chunkIDs, support.ChunkID)
		}
	}
	return chunkIDs
}
