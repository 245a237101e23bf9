package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"

	"github.com/fleetline/fleetline/model"
)

const firstText = "hello world"

const (
	pythonFirstVector = `
import sys
from model2vec import StaticModel
StaticModel.from_pretrained(sys.argv[1]).encode(["` + firstText + `"])`

	// The package gets its best case: one batch call, after a first one to warm up.
	pythonThroughput = `
import json, sys, time
from model2vec import StaticModel
model, texts = StaticModel.from_pretrained(sys.argv[1]), json.load(sys.stdin)
model.encode(texts[:1000], use_multiprocessing=False)
started = time.perf_counter()
model.encode(texts, use_multiprocessing=False)
print(len(texts) / (time.perf_counter() - started))`
)

// embedding compares the encoder with the model2vec package, on the same bundle.
func (b *bench) embedding(ctx context.Context) error {
	progress("Embedding, in Go and in Python")
	dir := os.Getenv("FLEETLINE_MODEL_DIR")
	if dir == "" {
		bundle, err := model.Fetch(ctx, model.OptionsFromEnvironment(os.Getenv))
		if err != nil {
			return err
		}
		dir = bundle.Dir
	}
	python := func(script string) *exec.Cmd {
		command := exec.CommandContext(ctx, b.python, "-c", script, dir)
		command.Env = append(os.Environ(), "TOKENIZERS_PARALLELISM=false", "RAYON_NUM_THREADS=1", "OMP_NUM_THREADS=1", "HF_HUB_OFFLINE=1")
		command.Stderr = os.Stderr
		return command
	}

	var texts []string
	for _, p := range b.corpus.passages[:min(len(b.corpus.passages), 20_000)] {
		texts = append(texts, p.Text)
	}
	input, err := json.Marshal(texts)
	throughput := python(pythonThroughput)
	throughput.Stdin = bytes.NewReader(input)
	output, runErr := throughput.Output()
	theirs, parseErr := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	if err := cmp.Or(err, runErr, parseErr); err != nil {
		return fmt.Errorf("run %s: %w", b.python, err)
	}
	// One thread for the garbage collector too.
	threads := runtime.GOMAXPROCS(1)
	ours, _, _ := together(ctx, 1, len(texts), func(_ context.Context, n int) error {
		b.embedder.Embed(texts[n])
		return nil
	})
	runtime.GOMAXPROCS(threads)
	b.add("embed_per_s", ours)
	b.add("baseline_embed_per_s", theirs)
	b.add("embed_speedup", ours/theirs)

	self, err := os.Executable()
	if err != nil {
		return err
	}
	starts, err := inTurn(10,
		func(int) error { return exec.CommandContext(ctx, self, "-first-vector").Run() },
		func(int) error { return python(pythonFirstVector).Run() })
	if err != nil {
		return err
	}
	b.add("cold_start_speedup", b.addTimes("baseline_cold_start", starts[1])/b.addTimes("cold_start", starts[0]))
	return nil
}
