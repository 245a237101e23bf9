package s3archive_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/ledger/audit"
	"github.com/fleetline/fleetline/internal/run/aws/s3archive"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/archivetest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

var bucketName = aws.String("receipts-test")

// bucket is a versioned bucket on loopback. Its settings are spelt out, so the SDK looks nowhere else.
type bucket struct {
	*s3archive.Archive
	client  *s3.Client
	down    atomic.Bool
	refused atomic.Int64
}

func newBucket(t *testing.T) *bucket {
	b := &bucket{}
	fake := gofakes3.New(s3mem.New()).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.down.Load() {
			b.refused.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fake.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	settings := aws.Config{
		Region: "us-east-1", BaseEndpoint: &server.URL, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	}
	b.Archive = s3archive.New(settings, *bucketName)
	b.client = s3.NewFromConfig(settings, func(options *s3.Options) { options.UsePathStyle = true })
	if _, err := b.client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: bucketName}); err != nil {
		t.Fatal(err)
	}
	_, err := b.client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
		Bucket: bucketName, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestAnObjectIsWrittenOnceWithItsHashAsMetadata(t *testing.T) {
	b := newBucket(t)
	archivetest.Contract(t, b)

	name := aws.String("receipts/0.json")
	head, err := b.client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: bucketName, Key: name})
	if err != nil || head.Metadata["sha256"] != signing.SHA256([]byte("0")) {
		t.Errorf("the object's head is %+v (%v)", head, err)
	}
	versions, err := b.client.ListObjectVersions(t.Context(), &s3.ListObjectVersionsInput{Bucket: bucketName, Prefix: name})
	if err != nil || len(versions.Versions) != 1 {
		t.Errorf("three writes left versions %+v (%v)", versions, err)
	}
}

func TestTheFeedCatchesUpAfterAnOutageAndAnAuditCatchesAnOverwrite(t *testing.T) {
	b, instance := newBucket(t), apptest.Start(t)
	b.down.Store(true)
	booking := apptest.Book(t, instance.Agent(t, "ops", "ann"))
	instance.StartFeed(t, func(consumer *ledger.Consumer) { consumer.Archiver.Archive = b })
	apptest.Eventually(t, "a refused write", func() bool { return b.refused.Load() > 0 })
	b.down.Store(false)
	instance.AwaitFeed(t)

	findings := func() []audit.Finding {
		reports, err := audit.Auditor{
			Store: app.AuditStore(instance.Database.As(t, grants.Audit)), Archive: b,
			Keys: apptest.Get[signing.KeySet](t, instance.Admin, "/.well-known/jwks.json"),
		}.Run(t.Context())
		if err != nil || reports[0].Checked.Objects == 0 {
			t.Fatalf("the audit saw no object (%v)", err)
		}
		return reports[0].Findings
	}
	if found := findings(); len(found) > 0 {
		t.Errorf("before the overwrite: %q", found)
	}
	name := ledger.ReceiptObjectName(booking.ReceiptID)
	if _, err := b.client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: bucketName, Key: &name, Body: strings.NewReader("{}")}); err != nil {
		t.Fatal(err)
	}
	if found := findings(); len(found) != 1 || found[0].Kind != audit.Altered || found[0].Record != "object "+name {
		t.Errorf("after the overwrite: %q", found)
	}
}
