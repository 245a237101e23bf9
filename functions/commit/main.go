// Command commit is the Lambda function that commits and extends routes.
package main

import (
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
	"github.com/fleetline/fleetline/internal/run/aws/hosted/planner"
	"github.com/fleetline/fleetline/internal/server/api"
)

func main() { hosted.ServeRoutes(api.FunctionCommit, planner.Bedrock) }
