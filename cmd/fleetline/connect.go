package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/client"
)

// connect returns a client of the instance that the command should use.
func connect(*cobra.Command) (client.Client, error) {
	url, key := os.Getenv("FLEETLINE_URL"), os.Getenv("FLEETLINE_KEY")
	if url == "" {
		return client.Client{}, errors.New("set FLEETLINE_URL and FLEETLINE_KEY")
	}
	return client.New(url, key), nil
}
