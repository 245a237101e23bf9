// Command fleetline runs Fleetline on this machine, and is a client of any instance.
package main

import (
	"os"

	"github.com/fleetline/fleetline/internal/cli"
)

func main() { os.Exit(cli.Main()) }
