package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fleetline/fleetline/model"
)

const (
	// comparedModel is published for both runtimes. Its layers have the default model's shape, and are half as many.
	comparedModel = "sentence-transformers/all-MiniLM-L6-v2"
	encodeRounds  = 21
	// tokensPerTurn keeps a turn short, so that both sides meet the same drift of the machine.
	tokensPerTurn = 400
	// minCosine shows that the two sides did the same work. Both round to bytes, each in its own way.
	minCosine = 0.9
	firstText = "hello world"
)

//go:embed onnx_runtime.py
var onnxRuntimeScript string

// encode compares the encoder with ONNX Runtime, and then times the server's own model.
func (b *bench) encode(ctx context.Context) error {
	progress("Encoding with %s kernels, beside ONNX Runtime", model.Kernels())
	if err := b.besideONNXRuntime(ctx); err != nil {
		return err
	}
	for _, tokens := range []int{12, 100, 512} {
		var times []float64
		for range encodeRounds / 3 {
			times = append(times, embedCPUMS(b.embedder, textOf(tokens), max(1, tokensPerTurn/tokens)))
		}
		b.add(fmt.Sprintf("own_model_%d_cpu_ms", tokens), median(times))
	}

	texts := slices.Repeat([]string{textOf(100)}, 4*runtime.GOMAXPROCS(0))
	batch := func(cores int) func(int) error {
		return func(int) error { _, err := model.EmbedAll(ctx, b.embedder, texts, cores); return err }
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	times, err := inTurn(10, batch(1), batch(0), func(int) error { return exec.CommandContext(ctx, self, "-first-vector").Run() })
	if err != nil {
		return err
	}
	b.add("batch_speedup", percentileMS(times[0], 50)/percentileMS(times[1], 50))
	b.addTimes("cold_start", times[2])
	return nil
}

func (b *bench) besideONNXRuntime(ctx context.Context) (err error) {
	options := model.Options{Name: comparedModel, Hub: model.OptionsFromEnvironment(os.Getenv).Hub, Progress: os.Stderr}
	bundle, err := model.Fetch(ctx, options)
	if err != nil {
		return err
	}
	embedder, err := model.Load(ctx, options)
	if err != nil {
		return err
	}
	rival, err := startONNXRuntime(ctx, b.python, filepath.Join(bundle.Dir, "tokenizer.json"))
	if err != nil {
		return fmt.Errorf("run %s: %w", b.python, err)
	}
	defer func() { err = errors.Join(err, rival.stop()) }()

	var speedups []float64
	for _, tokens := range []int{12, 100} {
		text, runs := textOf(tokens), tokensPerTurn/tokens
		vector := embedder.Embed(text)
		var ours, theirs, ratios []float64
		for range encodeRounds {
			turn, err := rival.run(text, runs)
			if err != nil {
				return fmt.Errorf("ask ONNX Runtime: %w", err)
			}
			var cosine float32
			for i, value := range turn.Vector {
				cosine += value * vector[i]
			}
			if turn.Tokens != tokens || cosine < minCosine {
				return fmt.Errorf("for %d tokens, ONNX Runtime read %d and its vector has the cosine %f with ours", tokens, turn.Tokens, cosine)
			}
			took := embedCPUMS(embedder, text, runs)
			ours, theirs, ratios = append(ours, took), append(theirs, turn.CPUMS), append(ratios, turn.CPUMS/took)
		}
		b.add(fmt.Sprintf("encode_%d_cpu_ms", tokens), median(ours))
		b.add(fmt.Sprintf("baseline_encode_%d_cpu_ms", tokens), median(theirs))
		b.add(fmt.Sprintf("encode_%d_speedup", tokens), median(ratios))
		speedups = append(speedups, median(ratios))
	}
	b.add("encode_speedup", slices.Min(speedups))
	return nil
}

// textOf returns a text of that many tokens, counting the two that BERT adds, and no prompt.
func textOf(tokens int) string {
	words := strings.Fields("the night shift rolled the service back because a migration locked one table for eleven minutes")
	return strings.Join(slices.Repeat(words, tokens)[:tokens-2], " ")
}

// embedCPUMS warms up as the other side does. It counts the whole process, and so the tokenizer and the garbage collector.
func embedCPUMS(embedder model.Embedder, text string, runs int) float64 {
	embedder.Embed(text)
	started := processCPU()
	for range runs {
		embedder.Embed(text)
	}
	return (processCPU() - started).Seconds() * 1000 / float64(runs)
}

func processCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// onnxRuntime is a running onnx_runtime.py.
type onnxRuntime struct {
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

type onnxTurn struct {
	Tokens int
	CPUMS  float64
	Vector []float32
}

func startONNXRuntime(ctx context.Context, python, tokenizerPath string) (*onnxRuntime, error) {
	process := exec.CommandContext(ctx, python, "-c", onnxRuntimeScript, tokenizerPath)
	process.Env = append(os.Environ(), "ORT_DISABLE_TELEMETRY=1", "HF_HUB_DISABLE_TELEMETRY=1", "TOKENIZERS_PARALLELISM=false", "OPENBLAS_NUM_THREADS=1")
	process.Stderr = os.Stderr
	requests, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &onnxRuntime{process: process, requests: requests, replies: json.NewDecoder(replies)}, process.Start()
}

func (o *onnxRuntime) run(text string, runs int) (turn onnxTurn, err error) {
	if err = json.NewEncoder(o.requests).Encode(map[string]any{"Text": text, "Runs": runs}); err == nil {
		err = o.replies.Decode(&turn)
	}
	return turn, err
}

func (o *onnxRuntime) stop() error { return errors.Join(o.requests.Close(), o.process.Wait()) }
