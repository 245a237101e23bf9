// Command migrate is the Lambda function that readies the database during a deployment.
package main

import "github.com/fleetline/fleetline/internal/run/aws/migration"

func main() { migration.Serve() }
