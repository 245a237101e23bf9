package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/client"
	"github.com/fleetline/fleetline/internal/cloud/s3archive"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/seal"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/ledger/audit"
	"github.com/fleetline/fleetline/internal/local"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// compactJWS finds checkpoints in whatever holds them: a list, an API reply or an archived object.
var compactJWS = regexp.MustCompile(`eyJ[\w-]*(\.[\w-]*){0,2}`)

func auditDatabase(cmd *cobra.Command, flags auditFlags) (result auditResult, err error) {
	err = withDatabase(cmd, grants.Audit, func(db *store.DB) error {
		auditor := audit.Auditor{Store: app.AuditStore(db)}
		listed, err := db.KeySet(cmd.Context())
		if err != nil {
			return err
		}
		if auditor.Keys, auditor.Earlier, err = readTrusted(cmd, flags, listed); err != nil {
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

func openArchive(cmd *cobra.Command, location string) (ledger.Archive, error) {
	if bucket, inS3 := strings.CutPrefix(location, "s3://"); inS3 {
		return s3archive.Open(cmd.Context(), strings.TrimSuffix(bucket, "/"))
	}
	switch location {
	case "none":
		return nil, nil
	case "":
		dir, err := dataDir(cmd)
		// An external database may well be archived somewhere else.
		if err != nil || externalDatabaseURL() == "" {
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
	api, err := connect(cmd)
	if err != nil {
		return result, err
	}
	caller, err := client.Get[scope.Caller](ctx, api, "/v1/me")
	if err == nil {
		err = caller.Require(scope.Audit)
	}
	if err != nil {
		return result, err
	}
	newest, err := client.Get[ledger.Checkpoint](ctx, api, "/v1/ledger/checkpoint")
	if err != nil && client.ProblemOf(err).Code != ledger.Empty {
		return result, err
	}
	newest.Tenant = caller.Tenant
	listed, err := client.Get[signing.KeySet](ctx, api, "/.well-known/jwks.json")
	if err != nil {
		return result, err
	}
	keys, earlier, err := readTrusted(cmd, flags, listed)
	if err != nil {
		return result, err
	}
	if flags.since != "" && !slices.ContainsFunc(earlier, func(c seal.Checkpoint) bool { return c.Tenant == caller.Tenant }) {
		return result, fmt.Errorf("%s has no checkpoint of the key's tenant, %q", flags.since, caller.Tenant)
	}
	report, err := audit.Served(keys, newest, earlier, func(since string) (ledger.Leaves, error) {
		return client.Get[ledger.Leaves](ctx, api, fmt.Sprintf("/v1/ledger/entries?limit=%d&since=%s", ledger.MaxPageSize, since))
	})
	return auditResult{Tenants: []*audit.Report{report}, NotChecked: "rows and the archive, which need FLEETLINE_DATABASE_URL"}, err
}

// readTrusted returns what the auditor kept outside the instance.
func readTrusted(cmd *cobra.Command, flags auditFlags, listed signing.KeySet) (keys signing.KeySet, earlier []seal.Checkpoint, err error) {
	if flags.jwks == "" {
		keys = listed
	} else if text, err := readText(cmd, flags.jwks); err != nil {
		return keys, nil, err
	} else if wire.Unmarshal(text, &keys) != nil || len(keys.Keys) == 0 {
		return keys, nil, fmt.Errorf("%s is not a key set; save /.well-known/jwks.json for one", flags.jwks)
	}
	if flags.since == "" {
		return keys, nil, nil
	}
	text, err := readText(cmd, flags.since)
	if err != nil {
		return keys, nil, err
	}
	for i, token := range compactJWS.FindAll(text, -1) {
		checkpoint, err := seal.OpenCheckpoint(keys, string(token))
		if err != nil {
			return keys, nil, fmt.Errorf("%s, checkpoint %d: %w", flags.since, i+1, err)
		}
		earlier = append(earlier, checkpoint)
	}
	if len(earlier) == 0 {
		return keys, nil, fmt.Errorf("%s holds no checkpoint; `fleetline audit --save` writes one", flags.since)
	}
	return keys, earlier, nil
}
