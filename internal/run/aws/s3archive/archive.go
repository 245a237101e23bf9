// Package s3archive keeps the ledger's archive in a versioned S3 bucket.
package s3archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"golang.org/x/sync/errgroup"

	"github.com/fleetline/fleetline/internal/ledger"
)

const (
	hashMetadata = "sha256"
	parallelPuts = 32
)

// Archive implements ledger.Archive. Writing takes s3:PutObject and s3:GetObject;
// an audit takes s3:GetObject and s3:ListBucket.
type Archive struct {
	client *s3.Client
	bucket string
}

// New returns the archive in bucket.
func New(settings aws.Config, bucket string) *Archive {
	client := s3.NewFromConfig(settings, func(options *s3.Options) {
		// A server that stands in for S3 has no host name for each bucket.
		options.UsePathStyle = options.BaseEndpoint != nil
		// Objects carry a hash of our own, so one without the SDK's is not worth a log line.
		options.DisableLogOutputChecksumValidationSkipped = true
	})
	return &Archive{client: client, bucket: bucket}
}

// Put implements ledger.Archive.
func (a *Archive) Put(ctx context.Context, objects []ledger.Object) []error {
	failures := make([]error, len(objects))
	var puts errgroup.Group
	puts.SetLimit(parallelPuts)
	for i, object := range objects {
		puts.Go(func() error {
			failures[i] = a.put(ctx, object)
			return nil
		})
	}
	_ = puts.Wait() // each outcome is in failures
	return failures
}

func (a *Archive) put(ctx context.Context, object ledger.Object) error {
	_, err := a.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &a.bucket, Key: &object.Name, Body: bytes.NewReader(object.Content),
		ContentType: aws.String("application/json"),
		Metadata:    map[string]string{hashMetadata: object.SHA256},
		IfNoneMatch: aws.String("*"),
		// A bucket with Object Lock refuses a write that has no checksum.
		ChecksumAlgorithm: types.ChecksumAlgorithmSha256,
	})
	if err == nil {
		return nil
	}
	if codeOf(err) != "PreconditionFailed" {
		return fmt.Errorf("put s3://%s/%s: %w", a.bucket, object.Name, err)
	}
	existing, err := a.Get(ctx, object.Name)
	if err == nil && !bytes.Equal(existing.Content, object.Content) {
		return ledger.ErrObjectDiffers
	}
	return err
}

// Get implements ledger.Archive.
func (a *Archive) Get(ctx context.Context, name string) (ledger.Object, error) {
	reply, err := a.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &a.bucket, Key: &name})
	if codeOf(err) == "NoSuchKey" {
		return ledger.Object{}, ledger.ErrNoObject
	} else if err != nil {
		return ledger.Object{}, fmt.Errorf("get s3://%s/%s: %w", a.bucket, name, err)
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	return ledger.Object{Name: name, Content: content, SHA256: reply.Metadata[hashMetadata]}, err
}

// List implements ledger.Archive.
func (a *Archive) List(ctx context.Context, folder string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		pages := s3.NewListObjectsV2Paginator(a.client, &s3.ListObjectsV2Input{Bucket: &a.bucket, Prefix: &folder})
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield("", fmt.Errorf("list s3://%s/%s: %w", a.bucket, folder, err))
				return
			}
			for _, object := range page.Contents {
				if !yield(aws.ToString(object.Key), nil) {
					return
				}
			}
		}
	}
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// Open returns the archive in bucket, under the AWS settings of the environment.
func Open(ctx context.Context, bucket string) (*Archive, error) {
	settings, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("load the AWS settings: %w", err)
	}
	return New(settings, bucket), nil
}
