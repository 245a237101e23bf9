package model

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// EmbedAll returns the vectors of stored texts, in order. It works on at most the given number of cores,
// or on all of them if that is 0. When ctx ends, it stops after the texts that it has begun.
func EmbedAll(ctx context.Context, embedder Embedder, texts []string, cores int) ([][]float32, error) {
	return mapParallel(ctx, texts, cores, embedder.Embed)
}

func mapParallel[T any](ctx context.Context, texts []string, cores int, compute func(string) T) ([]T, error) {
	if cores <= 0 {
		cores = runtime.GOMAXPROCS(0)
	}
	results := make([]T, len(texts))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(cores, len(texts)) {
		workers.Go(func() {
			for ctx.Err() == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(texts) {
					return
				}
				results[i] = compute(texts[i])
			}
		})
	}
	workers.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return results, nil
}
