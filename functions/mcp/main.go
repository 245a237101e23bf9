// Command mcp is the Lambda function that is the remote MCP bridge.
package main

import (
	"github.com/fleetline/fleetline/internal/api"
	"github.com/fleetline/fleetline/internal/app/hosted"
	"github.com/fleetline/fleetline/internal/app/hosted/planner"
)

func main() { hosted.ServeRoutes(api.FunctionMCP, planner.Bedrock) }
