// Command public is the Lambda function that serves the public, read-only routes.
package main

import "github.com/fleetline/fleetline/internal/run/aws/hosted"

func main() { hosted.ServePublic() }
