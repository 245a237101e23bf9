// Command commit is the Lambda function that commits and extends routes.
package main

import (
	"github.com/fleetline/fleetline/internal/api"
	"github.com/fleetline/fleetline/internal/app/hosted"
	"github.com/fleetline/fleetline/internal/app/hosted/planner"
)

func main() { hosted.ServeRoutes(api.FunctionCommit, planner.Bedrock) }
