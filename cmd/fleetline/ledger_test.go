package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/app/apptest"
	"github.com/fleetline/fleetline/internal/client"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/local"
)

func TestLedgerVerbs(t *testing.T) {
	// A command run in this process would take the test binary for Fleetline, and start that as its instance.
	binary := filepath.Join(t.TempDir(), "fleetline")
	if output, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("build: %v\n%s", err, output)
	}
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
	progress := t.Output()
	start := func(listen string) *app.Local {
		instance, err := app.StartLocal(t.Context(), app.LocalOptions{Dir: dir, Listen: listen, Progress: progress})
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
		defer watch.Wait()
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
	})

	t.Run("audit works through the API", func(t *testing.T) {
		t.Setenv("FLEETLINE_URL", operator.URL)
		t.Setenv("FLEETLINE_KEY", operator.Key)
		wantRun(t, true, "Not checked: rows and the archive", "audit", "--since", kept)
	})

	t.Run("audit says what is wrong", func(t *testing.T) {
		wantRun(t, false, `no tenant "nobody"`, "audit", "--tenant", "nobody")
		wantRun(t, false, "holds no checkpoint", "audit", "--since", os.DevNull)
		wantRun(t, false, "is not a key set", "audit", "--jwks", kept)
		wantRun(t, false, "there is no archive", "audit", "--archive", dir.Path("elsewhere"))
		if err := os.Remove(oldFile); err != nil {
			t.Fatal(err)
		}
		wantRun(t, false, "first at: missing object receipts/"+filepath.Base(oldFile), "audit")
	})
}
