// Command general is the Lambda function that serves the control room and the routes that neither embed nor sign.
package main

import (
	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
	"github.com/fleetline/fleetline/internal/server/api"
)

func main() { hosted.ServeRoutes(api.FunctionGeneral, hosted.Extras{Mount: demo.Mount}) }
