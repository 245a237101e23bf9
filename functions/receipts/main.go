// Command receipts is the Lambda function that serves receipts.
package main

import (
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
	"github.com/fleetline/fleetline/internal/server/api"
)

func main() { hosted.ServeRoutes(api.FunctionReceipts, hosted.Extras{}) }
