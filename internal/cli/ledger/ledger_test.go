package ledger_test

import (
	"bufio"
	"bytes"
	"context"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/run/local/standalone"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/binarytest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/model"
	"github.com/fleetline/fleetline/model/modeltest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// serveAsBucket serves a folder as an S3 bucket on loopback, and points the AWS settings at that alone.
func serveAsBucket(t *testing.T, archive local.Archive, bucket string) {
	backend := s3mem.New()
	if err := backend.CreateBucket(bucket); err != nil {
		t.Fatal(err)
	}
	fake := gofakes3.New(backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The running feed may have archived another checkpoint by now.
		names, _ := fs.Glob(os.DirFS(string(archive)), "*/*.json")
		for _, name := range names {
			object, err := archive.Get(r.Context(), name)
			if err == nil {
				_, err = backend.PutObject(bucket, name, map[string]string{}, bytes.NewReader(object.Content), int64(len(object.Content)), nil)
			}
			if err != nil {
				t.Error(err)
			}
		}
		fake.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}

func TestLedgerVerbs(t *testing.T) {
	binary := binarytest.Path(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	wantRun := func(t *testing.T, wantOK bool, want string, words ...string) {
		t.Helper()
		output, err := exec.CommandContext(ctx, binary, words...).CombinedOutput()
		if (err == nil) != wantOK || !strings.Contains(string(output), want) {
			t.Errorf("%v gave %q (%v), want %q", words, output, err, want)
		}
	}
	dir := local.Dir(t.TempDir())
	t.Setenv("FLEETLINE_DATA_DIR", string(dir))
	for _, name := range []string{"FLEETLINE_URL", "FLEETLINE_KEY", "FLEETLINE_DATABASE_URL"} {
		t.Setenv(name, "")
	}
	progress, tiny := t.Output(), model.Options{Dir: modeltest.Dir(t)}
	start := func(listen string) *standalone.Server {
		instance, err := standalone.Start(t.Context(), standalone.Options{Dir: dir, Listen: listen, Model: tiny, Progress: progress})
		if err != nil {
			t.Fatal(err)
		}
		return instance
	}
	instance := start("127.0.0.1:0")
	t.Cleanup(func() { _ = instance.Close() })
	operator := client.New(instance.Connection.URL, instance.Connection.Key)
	archivedReceipt := func() (reply receipt.Reply, file string) {
		id := apptest.Book(t, operator).ReceiptID
		apptest.Eventually(t, "archiving", func() bool {
			reply = apptest.Get[receipt.Reply](t, operator, "/v1/receipts/"+id)
			return reply.Archived
		})
		return reply, dir.Path("archive", ledger.ReceiptObjectName(id))
	}
	oldReceipt, oldFile := archivedReceipt()
	kept := filepath.Join(t.TempDir(), "checkpoints.txt")
	wantRun(t, true, "default: intact", "audit", "--save", kept)

	t.Run("watch hears of each conflict once, across a restart", func(t *testing.T) {
		apptest.Record(t, operator, "port", "8080")
		apptest.Record(t, operator, "port", "9090")
		heard := make(chan string, 2)
		watch := exec.CommandContext(ctx, binary, "watch", "--since", "0", "--type", "conflict.opened", "--count", "2", "--json")
		printed, _ := watch.StdoutPipe()
		if err := watch.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = watch.Wait() }()
		go func() {
			defer close(heard)
			for lines := bufio.NewScanner(printed); lines.Scan(); {
				var event ledger.Event
				_ = wire.Unmarshal(lines.Bytes(), &event)
				heard <- event.SubjectID
			}
		}()
		first := <-heard
		if err := instance.Close(); err != nil {
			t.Fatal(err)
		}
		instance = start(strings.TrimPrefix(operator.URL, "http://"))
		operator.HTTP.CloseIdleConnections()
		apptest.Record(t, operator, "host", "a")
		apptest.Record(t, operator, "host", "b")
		if second, third := <-heard, <-heard; first == "" || second == "" || second == first || third != "" {
			t.Errorf("heard of conflicts %q, %q and %q", first, second, third)
		}
		wantRun(t, false, "since must be a cursor", "watch", "--since", "yesterday")
	})

	exported, oldKeys := filepath.Join(t.TempDir(), "export.json"), filepath.Join(t.TempDir(), "jwks.json")
	t.Run("a receipt verifies from its export and from the archive", func(t *testing.T) {
		wantRun(t, true, "Wrote", "receipt", "jwks", "--output", oldKeys)
		wantRun(t, true, "Wrote", "receipt", "export", strings.TrimSuffix(filepath.Base(oldFile), ".json"), "--output", exported)
		wantRun(t, true, "✓ It is entry", "receipt", "verify", exported, "--jwks", oldKeys)
		wantRun(t, true, "The rules were not run again", "receipt", "verify", oldFile, "--jwks", oldKeys)
		wantRun(t, true, "default: intact", "audit", "--since", exported)
	})

	t.Run("audit reads an archive in S3", func(t *testing.T) {
		serveAsBucket(t, dir.Archive(), "copy")
		wantRun(t, true, "default: intact", "audit", "--archive", "s3://copy")
		wantRun(t, false, "NoSuchBucket", "audit", "--archive", "s3://other")
		wantRun(t, false, "a bucket with no path", "audit", "--archive", "s3://copy/receipts")
	})

	t.Run("after rotation, old and new signatures verify", func(t *testing.T) {
		wantRun(t, true, "from now on", "rotate", "receipt")
		wantRun(t, true, "from now on", "rotate", "checkpoint")
		wantRun(t, false, "name the key", "rotate", "admin")
		newReceipt, _ := archivedReceipt()
		keys := apptest.Get[signing.KeySet](t, operator, "/.well-known/jwks.json")
		signers := map[string]bool{}
		for _, token := range []string{oldReceipt.Token, newReceipt.Token} {
			if err := keys.Verify(token, signing.ForReceipts, new(receipt.Claims)); err != nil {
				t.Error(err)
			}
			header, _, _ := strings.Cut(token, ".")
			signers[header] = true
		}
		if len(signers) != 2 {
			t.Error("the new receipt was signed with the old key")
		}
		wantRun(t, true, "default: intact", "audit", "--since", kept)
		wantRun(t, false, "save the set again", "audit", "--jwks", oldKeys)
	})

	t.Run("a revoked receipt key proves nothing, and the ledger stands", func(t *testing.T) {
		keys := apptest.Get[signing.KeySet](t, operator, "/.well-known/jwks.json").Keys
		signingNow, retired, forCheckpoints := keys[0].ID, keys[1].ID, keys[2].ID
		wantRun(t, true, "can connect", "ceremony", "enable")
		wantRun(t, false, "rotate it first", "receipt", "revoke-key", "--", signingNow)
		wantRun(t, false, "no receipt key", "receipt", "revoke-key", "--", forCheckpoints)
		wantRun(t, true, "is revoked", "receipt", "revoke-key", "--", retired)

		newKeys := filepath.Join(t.TempDir(), "jwks.json")
		wantRun(t, true, "Wrote", "receipt", "jwks", "--output", newKeys)
		wantRun(t, false, "has been revoked", "receipt", "verify", exported, "--jwks", newKeys)
		wantRun(t, true, "default: intact", "audit", "--since", kept)
	})

	t.Run("audit works through the API", func(t *testing.T) {
		t.Setenv("FLEETLINE_URL", operator.URL)
		t.Setenv("FLEETLINE_KEY", operator.Key)
		wantRun(t, true, "Not checked: rows and the archive", "audit", "--since", kept)
	})

	t.Run("audit says what is wrong", func(t *testing.T) {
		wantRun(t, false, `no tenant "nobody"`, "audit", "--tenant", "nobody")
		wantRun(t, false, "no database to audit", "audit", "--data-dir", filepath.Join(t.TempDir(), "mistyped"))
		wantRun(t, false, `no checkpoint of tenant "other"`, "audit", "--tenant", "other", "--since", kept)
		wantRun(t, false, "holds no checkpoint", "audit", "--since", os.DevNull)
		wantRun(t, false, "is not a key set", "audit", "--jwks", kept)
		wantRun(t, false, "there is no archive", "audit", "--archive", dir.Path("elsewhere"))
		if err := os.Remove(oldFile); err != nil {
			t.Fatal(err)
		}
		wantRun(t, false, "first at: missing object receipts/"+filepath.Base(oldFile), "audit")
	})
}
