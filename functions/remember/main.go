// Command remember is the Lambda function that serves remember.
package main

import (
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
	"github.com/fleetline/fleetline/internal/server/api"
)

func main() { hosted.ServeRoutes(api.FunctionRemember, hosted.Extras{}) }
