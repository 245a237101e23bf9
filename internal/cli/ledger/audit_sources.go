package ledger

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/seal"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/ledger/audit"
	"github.com/fleetline/fleetline/internal/run/aws/s3archive"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// compactJWS finds checkpoints in whatever holds them: a list, an API reply, an archived object or a receipt's export.
var compactJWS = regexp.MustCompile(`eyJ[\w-]*(\.[\w-]*){0,2}`)

func auditDatabase(cmd *cobra.Command, flags auditFlags) (result auditResult, err error) {
	if err := requireInstance(cmd); err != nil {
		return result, err
	}
	err = connect.WithDatabase(cmd, grants.Audit, func(db *store.DB) error {
		auditor := audit.Auditor{Store: app.AuditStore(db)}
		listed, err := db.KeySet(cmd.Context())
		if err != nil {
			return err
		}
		if auditor.Keys, auditor.Earlier, err = readTrusted(cmd, flags, listed); err != nil {
			return err
		}
		if err := flags.requireEarlier(auditor.Earlier, flags.tenants...); err != nil {
			return err
		}
		if auditor.Archive, err = openArchive(cmd, flags.archiveAt); err != nil {
			return err
		}
		if auditor.Archive == nil {
			result.NotChecked = "the archive"
		}
		result.Tenants, err = auditor.Run(cmd.Context(), flags.tenants...)
		return err
	})
	return result, err
}

// requireInstance refuses a data directory with no database. Otherwise a mistyped one would get a new instance, whose audit passes.
func requireInstance(cmd *cobra.Command) error {
	dir, err := connect.DataDir(cmd)
	if err != nil || connect.ExternalDatabaseURL() != "" {
		return err
	}
	if _, running, err := dir.Running(); err != nil || running || dir.HasDatabase() {
		return err
	}
	return fmt.Errorf("there is no database to audit in %s: check --data-dir, or set FLEETLINE_DATABASE_URL", dir)
}

func openArchive(cmd *cobra.Command, location string) (ledger.Archive, error) {
	if bucket, inS3 := strings.CutPrefix(location, "s3://"); inS3 {
		if bucket = strings.TrimSuffix(bucket, "/"); bucket == "" || strings.Contains(bucket, "/") {
			return nil, errors.New("--archive takes a bucket with no path: s3://BUCKET")
		}
		return s3archive.Open(cmd.Context(), bucket)
	}
	switch location {
	case "none":
		return nil, nil
	case "":
		dir, err := connect.DataDir(cmd)
		// An external database may well be archived somewhere else.
		if err != nil || connect.ExternalDatabaseURL() == "" {
			return dir.Archive(), err
		}
		location = string(dir.Archive())
	}
	if info, err := os.Stat(location); err != nil || !info.IsDir() {
		return nil, fmt.Errorf(`there is no archive in %s: give --archive its folder, s3://BUCKET, or "none"`, location)
	}
	return local.Archive(location), nil
}

func auditThroughAPI(cmd *cobra.Command, flags auditFlags) (result auditResult, err error) {
	if flags.archiveAt != "" || len(flags.tenants) > 0 {
		return result, errors.New("--archive and --tenant need the database: set FLEETLINE_DATABASE_URL to its audit login")
	}
	ctx := cmd.Context()
	api, err := connect.Client(cmd)
	if err != nil {
		return result, err
	}
	// The audit checks hashes and signatures, so each reply is decoded as it came, into the ledger's own types.
	var reply []byte
	api = api.Capture(&reply)
	_, err = api.GetCaller(ctx)
	caller, err := client.Decode[scope.Caller](reply, err)
	if err == nil {
		err = caller.Require(scope.Audit)
	}
	if err != nil {
		return result, err
	}
	_, err = api.GetCheckpoint(ctx)
	newest, err := client.Decode[ledger.Checkpoint](reply, err)
	if err != nil && client.ProblemOf(err).Code != ledger.Empty {
		return result, err
	}
	newest.Tenant = caller.Tenant
	_, err = api.GetPublicKeys(ctx)
	listed, err := client.Decode[signing.KeySet](reply, err)
	if err != nil {
		return result, err
	}
	keys, earlier, err := readTrusted(cmd, flags, listed)
	if err != nil {
		return result, err
	}
	if err := flags.requireEarlier(earlier, caller.Tenant); err != nil {
		return result, err
	}
	report, err := audit.Remote(keys, newest, earlier, func(since string) (ledger.Leaves, error) {
		_, err := api.ListLedgerEntries(ctx, client.ListLedgerEntriesOptions{Since: since, Limit: ledger.MaxPageSize})
		return client.Decode[ledger.Leaves](reply, err)
	})
	return auditResult{Tenants: []*audit.Report{report}, NotChecked: "rows and the archive, which need FLEETLINE_DATABASE_URL"}, err
}

// requireEarlier refuses a --since file that has no checkpoint for one of the tenants, since it would check nothing there.
func (f auditFlags) requireEarlier(earlier []seal.Checkpoint, tenants ...string) error {
	for _, tenant := range tenants {
		if f.since != "" && !slices.ContainsFunc(earlier, func(c seal.Checkpoint) bool { return c.Tenant == tenant }) {
			return fmt.Errorf("%s has no checkpoint of tenant %q; `fleetline audit --save` adds one", f.since, tenant)
		}
	}
	return nil
}

// readTrusted reads the keys and checkpoints that the auditor saved earlier. Without --jwks, the keys are those listed.
func readTrusted(cmd *cobra.Command, flags auditFlags, listed signing.KeySet) (keys signing.KeySet, earlier []seal.Checkpoint, err error) {
	keys = listed
	if flags.jwks != "" {
		if keys, err = input.KeySet(cmd, flags.jwks); err != nil {
			return keys, nil, err
		}
		warnOfUntrustedKeys(cmd, listed, keys, flags.jwks)
	}
	if flags.since != "" {
		earlier, err = readCheckpoints(cmd, flags.since, keys)
	}
	return keys, earlier, err
}

// warnOfUntrustedKeys explains the findings that an honest rotation would cause.
func warnOfUntrustedKeys(cmd *cobra.Command, listed, trusted signing.KeySet, path string) {
	for _, key := range listed.Keys {
		same := func(other signing.PublicKey) bool { return other.ID == key.ID }
		if key.Purpose == signing.ForCheckpoints && !slices.ContainsFunc(trusted.Keys, same) {
			fmt.Fprintf(cmd.ErrOrStderr(), "The instance lists checkpoint key %q, and %s does not. "+
				"If its operator has rotated to that key, save the set again with `fleetline receipt jwks`.\n", key.ID, path)
		}
	}
}

func readCheckpoints(cmd *cobra.Command, path string, keys signing.KeySet) (checkpoints []seal.Checkpoint, err error) {
	text, err := input.Text(cmd, path)
	if err != nil {
		return nil, err
	}
	for i, token := range compactJWS.FindAllString(string(text), -1) {
		checkpoint, err := seal.OpenCheckpoint(keys, token)
		if err == nil {
			checkpoints = append(checkpoints, checkpoint)
		} else if isReceiptToken := keys.Verify(token, signing.ForReceipts, new(wire.Raw)) == nil; !isReceiptToken {
			return nil, fmt.Errorf("%s, token %d: %w", path, i+1, err)
		}
	}
	if len(checkpoints) == 0 {
		return nil, fmt.Errorf("%s holds no checkpoint; `fleetline audit --save` writes one", path)
	}
	return checkpoints, nil
}
