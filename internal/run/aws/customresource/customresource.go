// Package customresource runs a step of a deployment as a CloudFormation custom resource.
package customresource

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/aws/aws-lambda-go/lambda"
)

const (
	// replyTime is reserved for answering: CloudFormation waits a long time for a function that timed out.
	replyTime = 10 * time.Second
	// maxReasonBytes keeps the reply within its 4,096 bytes even if JSON escapes every character.
	maxReasonBytes = 512
)

// Step is work that is safe to repeat.
type Step func(context.Context) error

// Serve runs step whenever the resource is created or updated, and when the
// function is invoked by hand with any other payload. It never returns.
func Serve(log *slog.Logger, step Step) {
	lambda.Start(func(ctx context.Context, event cfn.Event) (string, error) { return handle(ctx, log, step, event) })
}

func handle(ctx context.Context, log *slog.Logger, step Step, event cfn.Event) (status string, err error) {
	if event.ResponseURL == "" {
		return string(cfn.StatusSuccess), run(ctx, step)
	}
	reply := cfn.NewResponse(&event)
	// A new id would make CloudFormation delete the resource under its old one.
	reply.PhysicalResourceID = cmp.Or(event.PhysicalResourceID, event.LogicalResourceID)
	reply.Status = cfn.StatusSuccess
	// Removing the resource leaves the data alone.
	if event.RequestType != cfn.RequestDelete {
		if err := run(ctx, step); err != nil {
			log.ErrorContext(ctx, "the step failed", "request_id", event.RequestID, "error", err)
			reason := err.Error()
			reply.Status, reply.Reason = cfn.StatusFailed, strings.ToValidUTF8(reason[:min(len(reason), maxReasonBytes)], "")
		}
	}
	return string(reply.Status), reply.Send()
}

func run(ctx context.Context, step Step) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v", panicked)
		}
	}()
	if deadline, limited := ctx.Deadline(); limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-replyTime))
		defer cancel()
	}
	return step(ctx)
}
