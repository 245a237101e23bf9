package conda

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/download"
	"github.com/fleetline/fleetline/internal/kernel/signing"
)

const (
	micromambaURL      = "https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-"
	maxMicromambaBytes = 64 << 20
	downloadTimeout    = 10 * time.Minute
)

// Download is a program and the SHA-256 that it must have.
type Download struct {
	URL    string
	SHA256 string
}

// Micromamba holds the pinned release for each platform.
var Micromamba = map[string]Download{
	"linux/amd64":  {micromambaURL + "linux-64", "366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3"},
	"linux/arm64":  {micromambaURL + "linux-aarch64", "9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7"},
	"darwin/amd64": {micromambaURL + "osx-64", "1e71054bb3ac9a076e21f7ec48acfef536f9b3f1408f371a942784bf5ef83d8a"},
	"darwin/arm64": {micromambaURL + "osx-arm64", "ec2a072f028e1a7cf20f3e2e74d5a8127cf5a5f27636375b5359811565f4e5be"},
}

func micromambaRelease() (Download, error) {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	release, ok := Micromamba[platform]
	if !ok {
		return Download{}, fmt.Errorf("none of micromamba, mamba and conda is on PATH, and no micromamba is pinned for %s", platform)
	}
	return release, nil
}

// fetch makes sure that path holds the program. Nothing unverified is ever written.
func (d Download) fetch(ctx context.Context, path string, progress io.Writer) error {
	if kept, err := os.ReadFile(path); err == nil && signing.SHA256(kept) == d.SHA256 {
		return nil
	}
	fmt.Fprintln(progress, "Downloading", d.URL)
	program, err := download.Bytes(ctx, d.URL, maxMicromambaBytes, downloadTimeout)
	if err != nil {
		return fmt.Errorf("download micromamba: %w", err)
	}
	if got := signing.SHA256(program); got != d.SHA256 {
		return fmt.Errorf("%s has SHA-256 %s, not the pinned %s, and was discarded", d.URL, got, d.SHA256)
	}
	return os.WriteFile(path, program, 0o755)
}
