// Command plan is the Lambda function that plans routes.
package main

import (
	"github.com/fleetline/fleetline/internal/api"
	"github.com/fleetline/fleetline/internal/app/hosted"
	"github.com/fleetline/fleetline/internal/app/hosted/planner"
)

func main() { hosted.ServeRoutes(api.FunctionPlan, planner.Bedrock) }
