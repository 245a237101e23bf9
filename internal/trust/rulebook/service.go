package rulebook

import (
	"context"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Store keeps rulebooks.
type Store interface {
	once.Log
	Rulebook(ctx context.Context, tenant string) (Chain, error)
	// AmendRulebook reads the chain and runs amend in one serializable transaction.
	AmendRulebook(ctx context.Context, tenant string, amend func(Tx, Chain) error) error
}

// Tx is the transaction of an amendment.
type Tx interface {
	event.Outbox
	once.Saver
	AddVersion(version Version, eventID uuid.UUID) error
}

// Service reads and changes rulebooks.
type Service struct {
	Store    Store
	Sections Sections
	Now      func() time.Time
}

// Inspect returns a tenant's verified history, with the defaults filled in for version 0 and the version in force.
func (s Service) Inspect(ctx context.Context, tenant string) (Chain, error) {
	chain, err := s.Store.Rulebook(ctx, tenant)
	if err != nil {
		return Chain{}, err
	}
	versions := chain.Versions()
	for _, version := range []*Version{&versions[0], &versions[len(versions)-1]} {
		if version.Rules, err = s.Sections.complete(version.Chosen); err != nil {
			return Chain{}, err
		}
	}
	chain.Earlier, chain.InForce = versions[:len(versions)-1], versions[len(versions)-1]
	return chain, nil
}

// Change is the version that an admin's change made.
type Change struct {
	once.Flag
	Version int64    `json:"version"`
	Rules   Document `json:"rules"`
	Repeat  bool     `json:"repeat" doc:"These rules were in force already, and nothing changed."`
}

// Change applies an admin's merge patch. It is refused after bootstrap.
func (s Service) Change(ctx context.Context, admin scope.Caller, idempotencyKey string, patch Document) (Change, error) {
	if len(patch) == 0 {
		return Change{}, fault.Field("the change", `is empty; it should look like {"policy": {...}}`)
	}
	for name, section := range patch {
		if err := wire.CheckDepth(name, section); err != nil {
			return Change{}, err
		}
	}
	request, err := once.NewRequest(admin, idempotencyKey, "rulebook.change", patch)
	if err != nil {
		return Change{}, err
	}
	return once.Do(ctx, s.Store, request, func() (change Change, err error) {
		err = s.Store.AmendRulebook(ctx, admin.Tenant, func(tx Tx, chain Chain) error {
			if chain.Bootstrapped() {
				return errSigned
			}
			chosen, rules, err := s.Sections.amend(chain.InForce.Chosen, patch)
			if err != nil {
				return err
			}
			if chosen.equal(chain.InForce.Chosen) {
				change = Change{Version: chain.InForce.Version, Rules: rules, Repeat: true}
				return tx.SaveReply(request, change)
			}
			change = Change{Version: chain.Last.Version + 1, Rules: rules}
			version := Version{Version: change.Version, Rules: rules, Chosen: chosen, ActivatedAt: s.Now()}
			if err := add(tx, admin, "rulebook.changed", version); err != nil {
				return err
			}
			return tx.SaveReply(request, change)
		})
		return change, err
	})
}

// Activation is the outcome of a ceremony.
type Activation struct {
	Version
	// Repeat says that the proposal had been activated before, and nothing changed.
	Repeat bool `json:"repeat"`
}

// Activate puts a signed proposal in force: the root, or a successor. Only the
// ceremony login's Store can do it.
func (s Service) Activate(ctx context.Context, proposal Proposal) (activation Activation, err error) {
	statement := proposal.Statement
	digest, err := statement.SHA256()
	if err != nil {
		return Activation{}, err
	}
	err = s.Store.AmendRulebook(ctx, statement.Tenant, func(tx Tx, chain Chain) error {
		if version, found := chain.find(digest); found {
			activation = Activation{Version: version, Repeat: true}
			return nil
		}
		version, err := s.Sections.admit(chain, proposal, s.Now())
		if err != nil {
			return err
		}
		activation = Activation{Version: version}
		author := scope.Caller{Tenant: statement.Tenant, Project: scope.DefaultProject, Agent: statement.Author}
		return add(tx, author, "rulebook.activated", version)
	})
	return activation, err
}

// admit returns the chain's next version, if proposal is approved and the domains could enforce it.
func (s Sections) admit(chain Chain, proposal Proposal, at time.Time) (Version, error) {
	version, err := chain.admit(proposal, chain.Last.Version+1, at)
	if err != nil {
		return Version{}, err
	}
	return version, s.Check(version.Rules)
}

func add(tx Tx, author scope.Caller, eventType string, version Version) error {
	added := event.New(author, eventType, strconv.FormatInt(version.Version, 10), version.ActivatedAt)
	added.Audience = event.ForTenant
	if version.SHA256 != "" {
		added.Facts = map[string]any{"statement_sha256": version.SHA256}
	}
	if err := tx.AddVersion(version, added.ID); err != nil {
		return err
	}
	return tx.Append(added)
}
