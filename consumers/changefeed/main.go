// Command changefeed is the consumer that runs on Fargate. `changefeed health`
// checks the one that is running, since its image has nothing else to do that.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	// The image has no certificate authorities of its own.
	_ "golang.org/x/crypto/x509roots/fallback"

	"github.com/fleetline/fleetline/internal/run/aws/consumer"
	"github.com/fleetline/fleetline/internal/run/aws/env"
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if len(os.Args) == 1 {
		process := hosted.Start("changefeed")
		process.ExitOn(consumer.Run(ctx, process))
		return
	}
	err := fmt.Errorf("there is no command %q; the only one is health", os.Args[1])
	if os.Args[1] == "health" {
		err = consumer.CheckHealth(ctx, os.Getenv(env.HealthAddress))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "changefeed:", err)
		os.Exit(1)
	}
}
