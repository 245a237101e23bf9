// Command plan is the Lambda function that plans routes.
package main

import (
	"github.com/fleetline/fleetline/internal/demo/broker"
	"github.com/fleetline/fleetline/internal/run/aws/bedrock"
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
	"github.com/fleetline/fleetline/internal/server/api"
)

func main() {
	hosted.ServeRoutes(api.FunctionPlan, hosted.Extras{Models: bedrock.FromEnvironment, Mount: broker.Mount})
}
