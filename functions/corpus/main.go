// Command corpus is the Lambda function that serves ingest and the other routes that embed text.
package main

import (
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
	"github.com/fleetline/fleetline/internal/server/api"
)

func main() { hosted.ServeRoutes(api.FunctionCorpus, hosted.Extras{}) }
