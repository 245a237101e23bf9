// Command corpus is the Lambda function that serves ingest and the other routes that embed text.
package main

import (
	"github.com/fleetline/fleetline/internal/api"
	"github.com/fleetline/fleetline/internal/app/hosted"
)

func main() { hosted.ServeRoutes(api.FunctionCorpus) }
