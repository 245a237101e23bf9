// Command bench measures Fleetline beside the usual alternatives, in one run on one machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/fleetline/fleetline/model"
)

type options struct {
	binary, beside, python, out, only string
	passages, routes                  int
	seed                              uint64
}

// bench is one run.
type bench struct {
	options
	report
	dir      string
	embedder model.Embedder
	corpus   corpus
}

func main() {
	var o options
	flag.StringVar(&o.binary, "binary", "bin/fleetline", "the program to measure")
	flag.StringVar(&o.beside, "beside", "", "compare commits and searches with this other build of the program, in place of the usual parts")
	flag.StringVar(&o.python, "python", "bin/venv-bench/bin/python", "a Python that has ONNX Runtime")
	flag.StringVar(&o.out, "out", "bin/bench.json", "where to write the figures")
	flag.StringVar(&o.only, "only", "encode,search,claims,million,commit,growth,followers,disk,planner,positions,terrain,flood,load,limits", "the parts to run; flown is one more")
	flag.Uint64Var(&o.seed, "seed", 1, "chooses the days that the flown part simulates")
	flag.IntVar(&o.passages, "passages", 50_000, "the size of the larger corpus; the targets assume the default")
	flag.IntVar(&o.routes, "routes", 100_000, "the size of the larger sky; the targets assume the default")
	firstVector := flag.Bool("first-vector", false, "embed one text and exit, as the cold start's subject")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	models := model.OptionsFromEnvironment(os.Getenv)
	if o.beside != "" {
		models = model.Options{AllowHash: true, HashOnly: true}
	}
	loaded, err := model.Load(ctx, models)
	switch {
	case err != nil:
		err = fmt.Errorf("%w\nThe benchmark needs a real model: set FLEETLINE_MODEL_DIR to a copy of one", err)
	case *firstVector:
		loaded.Embed(firstText)
	default:
		err = (&bench{options: o, embedder: loaded.Embedder}).run(ctx)
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context) (err error) {
	if b.dir, err = os.MkdirTemp("", "fleetline-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if b.corpus, err = readCorpus(b.passages); err != nil {
		return err
	}
	// What was measured before a failure or a panic is still worth having.
	defer func() {
		b.print(os.Stdout)
		err = errors.Join(err, b.write(b.out, b.embedder.Identity()))
	}()
	if b.beside != "" {
		return b.besideOther(ctx)
	}
	return b.runParts(ctx)
}

func (b *bench) runParts(ctx context.Context) (err error) {
	for _, part := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"encode", b.encode},
		{"search", b.onServer(b.search)},
		{"claims", b.onServer(b.claims)},
		{"million", b.onServer(b.million)},
		{"commit", b.onServer(b.commits)},
		{"growth", b.growth},
		{"followers", b.followers},
		{"disk", b.onServer(b.disk, hashEmbedder)},
		{"planner", b.onServer(b.planner)},
		{"positions", b.onServer(b.positions)},
		{"flown", b.onServer(b.flown)},
		{"terrain", b.onServer(b.terrainCost)},
		{"flood", b.onServer(b.flood)},
		{"load", b.onServer(b.load)},
		{"limits", b.onServer(b.limits)},
		{"limits", b.onServer(b.rate, rateSetting)},
	} {
		if b.wants(part.name) && err == nil {
			err = part.run(ctx)
		}
	}
	return err
}

func (o options) wants(part string) bool { return slices.Contains(strings.Split(o.only, ","), part) }

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
