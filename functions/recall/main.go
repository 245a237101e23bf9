// Command recall is the Lambda function that serves recall.
package main

import (
	"github.com/fleetline/fleetline/internal/api"
	"github.com/fleetline/fleetline/internal/app/hosted"
)

func main() { hosted.ServeRoutes(api.FunctionRecall) }
