// Package docs carries the manual inside the binary, where the demo ingests it and the control room shows it.
package docs

import "embed"

// Pages are the manual's Markdown files.
//
//go:embed *.md
var Pages embed.FS
