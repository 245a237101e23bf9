package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
)

const (
	defaultEndpoint     = "https://huggingface.co"
	mainBranch          = "main"
	defaultStallTimeout = 30 * time.Second
	// maxFileBytes is above the size of any BERT model, and keeps a broken mirror from filling the disk.
	maxFileBytes = 2 << 30
)

var (
	errRefused  = errors.New("the hub refused")
	errNotFound = fmt.Errorf("%w with 404 Not Found", errRefused)
)

// Hub is Hugging Face or a mirror of it. The zero value is the public hub.
type Hub struct {
	Endpoint     string
	Token        string
	Offline      bool          // use only what is already downloaded
	stallTimeout time.Duration // how long the hub may send nothing
}

// hubFromEnvironment reads the variables that the hub's own clients use.
func hubFromEnvironment(getenv func(string) string) Hub {
	return Hub{
		Endpoint: getenv("HF_ENDPOINT"),
		Token:    strings.TrimSpace(cmp.Or(getenv("HF_TOKEN"), getenv("HUGGING_FACE_HUB_TOKEN"))),
		Offline:  slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(getenv("HF_HUB_OFFLINE"))),
	}
}

// download writes one of a model's files into dir, unchecked.
func (h Hub) download(ctx context.Context, model pin, name, dir string, progress io.Writer) error {
	err := h.downloadRevision(ctx, model.name, model.revision, name, dir, progress)
	if errors.Is(err, errRefused) && model.revision != mainBranch {
		// Some mirrors serve only the main branch. Its bytes are good if they match the pin.
		err = h.downloadRevision(ctx, model.name, mainBranch, name, dir, progress)
	}
	if err != nil {
		return fmt.Errorf("download %s: %w", name, err)
	}
	return nil
}

func (h Hub) downloadRevision(ctx context.Context, repository, revision, name, dir string, progress io.Writer) error {
	timeout := cmp.Or(h.stallTimeout, defaultStallTimeout)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("the hub sent nothing for %s", timeout)) })
	defer stall.Stop()

	reply, err := h.get(ctx, repository+"/resolve/"+revision+"/"+name)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()

	if name != weightsName {
		progress = io.Discard // The other files take no time.
	}
	bar := progressbar.NewOptions64(reply.ContentLength,
		progressbar.OptionSetWriter(progress),
		progressbar.OptionSetDescription("Downloading "+repository),
		progressbar.OptionShowBytes(true),
		progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(500*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0),
	)
	defer fmt.Fprintln(progress)
	arrived := writerFunc(func(data []byte) (int, error) {
		stall.Reset(timeout)
		_ = bar.Add(len(data)) // A closed terminal must not end the download.
		return file.Write(data)
	})
	if _, err := io.Copy(arrived, http.MaxBytesReader(nil, reply.Body, maxFileBytes)); err != nil {
		return err
	}
	return file.Sync()
}

func (h Hub) get(ctx context.Context, path string) (*http.Response, error) {
	address := strings.TrimRight(cmp.Or(h.Endpoint, defaultEndpoint), "/") + "/" + path
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("HF_ENDPOINT is not a URL")
	}
	if h.Token != "" {
		request.Header.Set("Authorization", "Bearer "+h.Token)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil || reply.StatusCode == http.StatusOK {
		return reply, err
	}
	defer reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusNotFound:
		return nil, errNotFound
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusGone:
		return nil, fmt.Errorf("%w with %s", errRefused, reply.Status)
	default:
		return nil, fmt.Errorf("the hub answered %s", reply.Status)
	}
}

type writerFunc func([]byte) (int, error)

func (write writerFunc) Write(data []byte) (int, error) { return write(data) }
