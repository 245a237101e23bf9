// Command commit is the Lambda function that commits and extends routes.
package main

import (
	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/run/aws/bedrock"
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
	"github.com/fleetline/fleetline/internal/server/api"
)

func main() {
	hosted.ServeRoutes(api.FunctionCommit, hosted.Extras{Models: bedrock.FromEnvironment, Mount: demo.Mount})
}
