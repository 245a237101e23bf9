// Command embed is the scheduled Lambda function that embeds the texts that writes have left pending.
package main

import "github.com/fleetline/fleetline/internal/run/aws/hosted"

func main() { hosted.ServeBacklog() }
