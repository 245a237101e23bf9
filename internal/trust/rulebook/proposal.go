package rulebook

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Schema names the format of a statement.
const Schema = "fleetline-rulebook-v1"

const (
	maxSigners   = 32
	maxNameBytes = 256
)

// Signer is someone whose signature counts.
type Signer struct {
	Name string `json:"name"`
	// PublicKey is an Ed25519 key in base64url.
	PublicKey string `json:"public_key"`
}

// Quorum says who may activate the next version.
type Quorum struct {
	Signers   []Signer `json:"signers"`
	Threshold int      `json:"threshold"`
}

// Statement is what signers put their names to.
type Statement struct {
	Schema string `json:"schema"`
	Tenant string `json:"tenant"`
	// Predecessor is the SHA-256 of the statement in force. It is empty in the root.
	Predecessor string    `json:"predecessor"`
	Author      string    `json:"author"`
	Reason      string    `json:"reason"`
	ProposedAt  time.Time `json:"proposed_at"`
	Quorum      Quorum    `json:"quorum"`
	Rules       Document  `json:"rules"`
}

// Proposal is a statement and the signatures gathered so far.
type Proposal struct {
	Statement Statement `json:"statement"`
	// Signatures are compact JWS over the statement's SHA-256.
	Signatures []string `json:"signatures"`
}

type approval struct {
	StatementSHA256 string `json:"statement_sha256"`
}

// SHA256 identifies the statement, over its RFC 8785 form.
func (s Statement) SHA256() (string, error) {
	canonical, err := signing.Canonical(s)
	return signing.SHA256(canonical), err
}

// Sign adds key's signature, unless it is there already.
func (p *Proposal) Sign(key *signing.Key) error {
	digest, err := p.Statement.SHA256()
	if err != nil {
		return err
	}
	signature, err := key.Sign(approval{digest})
	if err == nil && !slices.Contains(p.Signatures, signature) {
		p.Signatures = append(p.Signatures, signature)
	}
	return err
}

// CheckUnedited fails if the statement is not the one that its signatures were
// made over. It needs no keys, and so says nothing of who made them.
func (p Proposal) CheckUnedited() error {
	digest, err := p.Statement.SHA256()
	if err != nil {
		return err
	}
	for _, signature := range p.Signatures {
		if digestSignedIn(signature) != digest {
			return unapproved("it has been edited since it was signed; its author should propose it again")
		}
	}
	return nil
}

// digestSignedIn returns "" for a malformed signature.
func digestSignedIn(signature string) string {
	var signed approval
	if parts := strings.Split(signature, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = wire.Unmarshal(payload, &signed)
	}
	return signed.StatementSHA256
}

// SignedBy names the quorum's signers who have signed this very statement.
func (p Proposal) SignedBy(quorum Quorum) []string {
	digest, err := p.Statement.SHA256()
	if err != nil {
		return nil
	}
	var names []string
	for _, signer := range quorum.Signers {
		key, err := signer.key()
		if err == nil && slices.ContainsFunc(p.Signatures, func(signature string) bool {
			var signed approval
			keys := signing.KeySet{Keys: []signing.PublicKey{key}}
			return keys.Verify(signature, signing.ForRulebooks, &signed) == nil && signed.StatementSHA256 == digest
		}) {
			names = append(names, signer.Name)
		}
	}
	return names
}

// approvedBy checks the signatures against the quorum that decides.
func (p Proposal) approvedBy(quorum Quorum) error {
	signed, author := p.SignedBy(quorum), p.Statement.Author
	switch {
	// Without this, a lone signer could name someone else as the author.
	case !slices.Contains(signed, author):
		return unapproved("its author %q has not signed it as it now stands, or is not a signer of the deciding rulebook", author)
	case len(signed) < quorum.Threshold:
		return unapproved("it has %d of the %d signatures needed; another signer can run `fleetline rulebook sign`", len(signed), quorum.Threshold)
	case len(signed) == 1:
		return unapproved("only its author has signed it; another signer can run `fleetline rulebook sign`")
	}
	return nil
}

func unapproved(format string, args ...any) error {
	return fault.New(fault.Forbidden, "not_approved", "the proposal is not approved: "+format, args...)
}

// Check refuses a quorum that could never, or too easily, approve a change.
func (q Quorum) Check() error {
	if len(q.Signers) < 2 || len(q.Signers) > maxSigners {
		return fault.Field("signers", "must number 2 to %d, since nobody approves their own proposal", maxSigners)
	}
	if q.Threshold < 1 || q.Threshold > len(q.Signers) {
		return fault.Field("threshold", "must be from 1 to the number of signers, %d", len(q.Signers))
	}
	names, keys := map[string]bool{}, map[string]bool{}
	for i, signer := range q.Signers {
		field := fmt.Sprintf("signers[%d]", i)
		name, err := CheckName(field+".name", signer.Name)
		if err != nil {
			return err
		}
		key, err := signer.key()
		if err != nil {
			return fault.Field(field+".public_key", "is not an Ed25519 key in base64url")
		}
		if names[name] || keys[key.ID] {
			return fault.Field(field, "repeats an earlier signer's name or key")
		}
		names[name], keys[key.ID] = true, true
	}
	return nil
}

// CheckName returns a signer's name, trimmed.
func CheckName(field, name string) (string, error) { return wire.Label(field, name, maxNameBytes) }

func (s Signer) key() (signing.PublicKey, error) {
	public, err := base64.RawURLEncoding.DecodeString(s.PublicKey)
	if err != nil || len(public) != ed25519.PublicKeySize {
		return signing.PublicKey{}, fmt.Errorf("signer %q has a malformed key", s.Name)
	}
	return signing.NewPublicKey(public, signing.ForRulebooks)
}
