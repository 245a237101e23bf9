// Package planner adds Bedrock to the functions that plan routes.
package planner

import (
	"os"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/run/aws/bedrock"
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
)

// Bedrock adds the models that the deployment has turned on, if any.
func Bedrock(p *hosted.Process, parts *app.Parts) {
	if settings := bedrock.SettingsFromEnvironment(os.Getenv); settings.Enabled() {
		parts.Models = bedrock.New(p.AWS, settings)
	}
}
