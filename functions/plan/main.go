// Command plan is the Lambda function that plans routes.
package main

import (
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
	"github.com/fleetline/fleetline/internal/run/aws/hosted/planner"
	"github.com/fleetline/fleetline/internal/server/api"
)

func main() { hosted.ServeRoutes(api.FunctionPlan, planner.Bedrock) }
