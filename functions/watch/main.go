// Command watch is the scheduled Lambda function that tells operators of routes that have expired, become overdue or been barred.
package main

import "github.com/fleetline/fleetline/internal/run/aws/hosted"

func main() { hosted.ServeWatch() }
