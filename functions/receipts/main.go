// Command receipts is the Lambda function that serves receipts.
package main

import (
	"github.com/fleetline/fleetline/internal/api"
	"github.com/fleetline/fleetline/internal/app/hosted"
)

func main() { hosted.ServeRoutes(api.FunctionReceipts) }
