package sockets

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

const callTimeout = 10 * time.Second

var errGone = errors.New("the client has gone")

// Connections is API Gateway's management API, of which two calls are needed.
type Connections struct {
	AWS aws.Config
	// URL is the stage's callback URL.
	URL string
}

func (c Connections) post(ctx context.Context, id string, message []byte) error {
	return c.call(ctx, http.MethodPost, id, message)
}

func (c Connections) close(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodDelete, id, nil)
}

func (c Connections) call(ctx context.Context, method, id string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// Ids end in "=", which the signature check wants escaped, and PathEscape leaves alone.
	request, err := http.NewRequestWithContext(ctx, method, c.URL+"/@connections/"+url.QueryEscape(id), bytes.NewReader(body))
	if err != nil {
		return err
	}
	credentials, err := c.AWS.Credentials.Retrieve(ctx)
	if err != nil {
		return err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(body))
	if err := sigv4.NewSigner().SignHTTP(ctx, credentials, request, digest, "execute-api", c.AWS.Region, time.Now()); err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 512)) // only ever shown beside the status
	switch {
	case response.StatusCode == http.StatusGone:
		return errGone
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("API Gateway answered %s: %s", response.Status, reason)
	}
	return nil
}
