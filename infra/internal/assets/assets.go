// Package assets builds the files that a deployment uploads: a folder for each
// function, the model's layer, the consumer's image and the public page.
package assets

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/web"
)

// The programs that are not generated from the route table.
const (
	Public   = string(api.FunctionPublic)
	Sockets  = "sockets"
	Migrate  = "migrate"
	Embed    = "embed"
	Watch    = "watch"
	Consumer = "changefeed"
)

// maxUnzippedBytes is Lambda's limit on a function together with its layers.
const maxUnzippedBytes = 250 << 20

// Assets is a folder of built assets.
type Assets struct {
	Dir string
	// ModelSHA256 is the digest that functions demand of the layer when they load it.
	ModelSHA256 string
	// Placeholder marks a layer with no model in it, which must never be deployed.
	Placeholder bool
}

// Options say how to build.
type Options struct {
	// Module is the root of Fleetline's source, and Dir where the assets go.
	Module, Dir string
	// Native builds for this machine, for the emulator, in place of Lambda's linux/arm64.
	Native bool
	// Model fills the layer. Nil leaves a placeholder.
	Model *Model
	// Authorities holds the certificates that sign Aurora's, as PEM. It may be empty.
	Authorities []byte
	Progress    io.Writer
}

// Functions lists the Lambda functions. Each is a main under functions/.
func Functions() []string {
	names := []string{Public, Sockets, Migrate, Embed, Watch}
	for _, function := range api.Functions() {
		names = append(names, string(function))
	}
	return names
}

// Build builds everything, reusing the programs that are up to date.
func Build(ctx context.Context, options Options) (Assets, error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return Assets{}, err
	}
	built := Assets{Dir: dir, Placeholder: options.Model == nil}
	if built.ModelSHA256, err = writeLayer(built.Layer(), options.Model); err != nil {
		return Assets{}, err
	}
	if err := built.writePage(); err != nil {
		return Assets{}, err
	}
	return built, built.writePrograms(ctx, options)
}

// Program is the folder of a function, or the Consumer's build context.
func (a Assets) Program(name string) string { return filepath.Join(a.Dir, "programs", name) }

// Layer is the folder that Lambda mounts at /opt.
func (a Assets) Layer() string { return filepath.Join(a.Dir, "layer") }

// Page is the folder of the public page.
func (a Assets) Page() string { return filepath.Join(a.Dir, "page") }

// CheckSize fails if Lambda would refuse the function, with the layer or without.
func (a Assets) CheckSize(function string, withLayer bool) error {
	dirs := []string{a.Program(function)}
	if withLayer {
		dirs = append(dirs, a.Layer())
	}
	var total int64
	for _, dir := range dirs {
		err := filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				total += info.Size()
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if total > maxUnzippedBytes {
		return fmt.Errorf("the %s function and its layer hold %d bytes, and Lambda takes %d; use a smaller model",
			function, total, maxUnzippedBytes)
	}
	return nil
}

func (a Assets) writePage() error {
	if err := emptyDir(a.Page()); err != nil {
		return err
	}
	for name, file := range web.Public() {
		path := filepath.Join(a.Page(), name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := writeReadable(path, file.Body); err != nil {
			return err
		}
	}
	return nil
}

// emptyDir leaves nothing of an earlier build to be uploaded with this one.
func emptyDir(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o755)
}
