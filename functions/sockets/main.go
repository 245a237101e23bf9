// Command sockets is the Lambda function that admits and subscribes WebSocket clients.
package main

import "github.com/fleetline/fleetline/internal/run/aws/hosted"

func main() { hosted.ServeSockets() }
