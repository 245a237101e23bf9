// Command general is the Lambda function that serves the control room and the routes that neither embed nor sign.
package main

import (
	"github.com/fleetline/fleetline/internal/api"
	"github.com/fleetline/fleetline/internal/app/hosted"
)

func main() { hosted.ServeRoutes(api.FunctionGeneral) }
