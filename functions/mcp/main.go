// Command mcp is the Lambda function that is the remote MCP bridge.
package main

import (
	"github.com/fleetline/fleetline/internal/demo/broker"
	"github.com/fleetline/fleetline/internal/run/aws/bedrock"
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
	"github.com/fleetline/fleetline/internal/server/api"
)

func main() {
	hosted.ServeRoutes(api.FunctionMCP, hosted.Extras{Models: bedrock.FromEnvironment, Mount: broker.Mount})
}
