// Command remember is the Lambda function that serves remember.
package main

import (
	"github.com/fleetline/fleetline/internal/api"
	"github.com/fleetline/fleetline/internal/app/hosted"
)

func main() { hosted.ServeRoutes(api.FunctionRemember) }
