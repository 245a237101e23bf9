// Package smoke checks a deployment from outside, through every part that it has.
package smoke

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/fleetline/fleetline/client"
)

// Project is where the check's claim and route are made.
const Project = "smoke"

const cleanupTimeout = 30 * time.Second

// Options say what to check.
type Options struct {
	// Admin holds a key with the admin role.
	Admin client.Client
	// PublicURL, if set, is the public page's address.
	PublicURL string
	// Timeout is how long each step may take.
	Timeout time.Duration
	// OnPassed, if set, is called with each step as it passes.
	OnPassed func(Step)
}

// Step is one check's outcome.
type Step struct {
	Name       string `json:"name"`
	Detail     string `json:"detail"`
	DurationMS int64  `json:"duration_ms"`
}

// Report is what a run found.
type Report struct {
	Passed    []Step `json:"passed"`
	Failure   string `json:"failure,omitempty"`
	ReceiptID string `json:"receipt_id,omitempty"`
}

type run struct {
	Options
	// agent holds a key that is issued for this run.
	agent client.Client
	// marker is a random word that only this run's claim has.
	marker string
	// cursor is the end of the ledger before the run wrote anything.
	cursor                    string
	keyID, routeID, receiptID string
	claimID                   client.ID
}

type check struct {
	name string
	run  func(context.Context) (detail string, err error)
}

// Run stops at the first check that fails. Either way it cancels its route, forgets
// its claim and revokes its key. Their history and the receipt stay, as all do.
func Run(ctx context.Context, options Options) (report Report, err error) {
	r := &run{Options: options, marker: "smoke" + rand.Text()}
	checks := []check{
		{"health", r.health}, {"keys", r.keys}, {"page", r.page},
		{"remember", r.remember}, {"recall", r.recall}, {"mcp", r.mcp},
		{"plan", r.plan}, {"commit", r.commit}, {"archive", r.archive}, {"receipt", r.receipt}, {"stream", r.stream},
	}
	if options.PublicURL != "" {
		checks = append(checks, check{"public", r.public})
	}
	for _, check := range checks {
		var step Step
		if step, err = r.perform(ctx, check); err != nil {
			break
		}
		if report.Passed = append(report.Passed, step); options.OnPassed != nil {
			options.OnPassed(step)
		}
	}
	report.ReceiptID = r.receiptID
	if err = errors.Join(err, r.cleanUp(ctx)); err != nil {
		report.Failure = err.Error()
	}
	return report, err
}

func (r *run) perform(ctx context.Context, check check) (Step, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	started := time.Now()
	detail, err := check.run(ctx)
	if err != nil {
		return Step{}, fmt.Errorf("%s failed: %w", check.name, err)
	}
	return Step{Name: check.name, Detail: detail, DurationMS: time.Since(started).Milliseconds()}, nil
}

func (r *run) keys(ctx context.Context) (string, error) {
	_, err := r.Admin.WithKey("").GetCaller(ctx)
	if client.ProblemOf(err).Status != http.StatusUnauthorized {
		return "", errors.Join(errors.New("a request with no key was not answered with 401"), err)
	}
	issued, err := r.Admin.CreateKey(ctx, client.KeyRequest{
		Project: Project, Agent: "smoke", ExpiresAt: time.Now().Add(time.Hour),
		Roles: []client.Role{client.RoleRead, client.RoleWrite, client.RoleFly, client.RoleAudit},
	})
	if err != nil {
		return "", fmt.Errorf("%w; FLEETLINE_KEY must be an admin's key of this deployment", err)
	}
	r.keyID, r.agent = issued.ID, r.Admin.WithKey(issued.Key)
	return "no key is refused, and a new one is issued in project " + Project, nil
}

func (r *run) cleanUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	var cancelErr, forgetErr, revokeErr error
	if r.routeID != "" {
		_, cancelErr = r.agent.CancelRoute(ctx, r.routeID, client.EndRequest{})
	}
	if r.claimID != 0 {
		_, forgetErr = r.agent.Forget(ctx, client.ForgetRequest{ID: r.claimID, Reason: "the smoke test is over"})
	}
	if r.keyID != "" {
		_, revokeErr = r.Admin.RevokeKey(ctx, r.keyID)
	}
	if err := errors.Join(cancelErr, forgetErr, revokeErr); err != nil {
		return fmt.Errorf("clean up: %w", err)
	}
	return nil
}
