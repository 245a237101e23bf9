package rulebook

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Row is a stored version, not yet verified.
type Row struct {
	Version   int64
	EventID   uuid.UUID
	CreatedAt time.Time
	// Document is a Proposal if the row is Activated, and otherwise an admin's rules.
	Document []byte
	// Chosen holds those of an admin's rules that are not just defaults. It is nil in a row of format 1.
	Chosen    []byte
	Activated bool
}

// Version is a version that has had force.
type Version struct {
	Version int64    `json:"version" doc:"0 is the built-in rulebook."`
	Rules   Document `json:"rules"`
	// Signers approve every rule that their statement spells out, so all of those are chosen.
	Chosen      Document  `json:"chosen" doc:"The rules that the tenant set. The others follow each release's defaults."`
	ActivatedAt time.Time `json:"activated_at,omitzero"`
	// SHA256 and Proposal are absent before bootstrap.
	SHA256   string    `json:"sha256,omitempty" doc:"What the next proposal names as its predecessor."`
	Proposal *Proposal `json:"proposal,omitzero"`
	SignedBy []string  `json:"signed_by,omitempty"`
}

// Rejection is a stored row that never had force.
type Rejection struct {
	Version int64  `json:"version"`
	Reason  string `json:"reason"`
}

// Chain is a tenant's rulebook history, verified.
type Chain struct {
	Tenant     string      `json:"tenant"`
	InForce    Version     `json:"in_force"`
	RootSHA256 string      `json:"root_sha256,omitempty" doc:"Present once bootstrapped. Keep a copy elsewhere."`
	Earlier    []Version   `json:"earlier"`
	Rejected   []Rejection `json:"rejected" doc:"Rows that were written around the ceremonies."`

	// Last is the last row that was read, whether or not it had force.
	Last Row `json:"-"`
}

// Verify walks a tenant's rows in order. A row that does not follow from the
// version before it is passed over, so that a database credential alone can
// neither change a bootstrapped rulebook nor stop its signers from changing it.
func Verify(tenant string, rows []Row) Chain { return Chain{Tenant: tenant}.Then(rows) }

// Then returns the chain continued by the rows that follow its last.
func (c Chain) Then(rows []Row) Chain {
	c.Earlier, c.Rejected = slices.Clip(c.Earlier), slices.Clip(c.Rejected)
	for _, c.Last = range rows {
		version, err := c.read(c.Last)
		if err != nil {
			c.Rejected = append(c.Rejected, Rejection{c.Last.Version, fault.From(err).Detail})
			continue
		}
		c.Earlier, c.InForce = append(c.Earlier, c.InForce), version
		if c.RootSHA256 == "" {
			c.RootSHA256 = version.SHA256
		}
	}
	return c
}

// Bootstrapped reports whether the root is pinned.
func (c Chain) Bootstrapped() bool { return c.RootSHA256 != "" }

func (c Chain) read(row Row) (Version, error) {
	if !row.Activated {
		if c.Bootstrapped() {
			return Version{}, errSigned
		}
		return c.readUnsigned(row)
	}
	var proposal Proposal
	if err := wire.Decode(row.Document, &proposal); err != nil {
		return Version{}, err
	}
	return c.admit(proposal, row.Version, row.CreatedAt)
}

func (c Chain) readUnsigned(row Row) (version Version, err error) {
	version = Version{Version: row.Version, ActivatedAt: row.CreatedAt}
	if err := wire.Decode(row.Document, &version.Rules); err != nil {
		return Version{}, err
	}
	if row.Chosen == nil {
		version.Chosen, err = chosenInFormat1(version.Rules, c.InForce)
	} else {
		err = wire.Decode(row.Chosen, &version.Chosen)
	}
	return version, err
}

var errSigned = fault.New(fault.Forbidden, "rulebook_signed",
	"the rulebook is bootstrapped, so only a signed proposal can change it; see `fleetline rulebook propose --help`")

// DecidingQuorum is the one in force. The root has none before it, and is approved by its own.
func (c Chain) DecidingQuorum(proposal Proposal) Quorum {
	if c.Bootstrapped() {
		return c.InForce.Proposal.Statement.Quorum
	}
	return proposal.Statement.Quorum
}

// admit returns the version that proposal makes, if it may follow the one in force.
func (c Chain) admit(proposal Proposal, number int64, at time.Time) (Version, error) {
	statement := proposal.Statement
	switch {
	case statement.Schema != Schema:
		return Version{}, fault.Field("schema", "must be %q", Schema)
	case statement.Tenant != c.Tenant:
		return Version{}, fault.Field("tenant", "is %q, not %q", statement.Tenant, c.Tenant)
	case statement.Predecessor == "" && c.Bootstrapped():
		return Version{}, fault.New(fault.Conflict, "already_bootstrapped",
			"tenant %q already has its root, %s; propose a successor instead", c.Tenant, c.RootSHA256)
	case statement.Predecessor != c.InForce.SHA256:
		return Version{}, fault.New(fault.Conflict, "stale_proposal",
			"the proposal's predecessor is not the rulebook in force, version %d; propose it again", c.InForce.Version)
	}
	if err := statement.Quorum.Check(); err != nil {
		return Version{}, err
	}
	quorum := c.DecidingQuorum(proposal)
	if err := proposal.approvedBy(quorum); err != nil {
		return Version{}, err
	}
	digest, err := statement.SHA256()
	return Version{
		Version: number, Rules: statement.Rules, Chosen: statement.Rules, ActivatedAt: at,
		SHA256: digest, Proposal: &proposal, SignedBy: proposal.SignedBy(quorum),
	}, err
}

// find returns the version that a statement made.
func (c Chain) find(statementSHA256 string) (Version, bool) {
	for _, version := range c.Versions() {
		if version.SHA256 == statementSHA256 {
			return version, true
		}
	}
	return Version{}, false
}

// Versions returns every version that has had force, oldest first.
func (c Chain) Versions() []Version { return append(slices.Clip(c.Earlier), c.InForce) }
