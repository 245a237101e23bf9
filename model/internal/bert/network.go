// Package bert runs a BERT network on token ids, with a byte for each weight.
//
// Quantize builds a Network from a publisher's weights. Write and Map store one and bring it back.
package bert

import (
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/fleetline/fleetline/model/internal/simd"
)

// Network is safe for concurrent use. A call runs on one core, and its result depends on its own tokens alone.
type Network struct {
	Config
	// Kernels does the arithmetic. It may be replaced while no call is running.
	Kernels *simd.Kernels

	tokens      []int8    // a row for each token
	tokenScales []float32 // what a byte of that row is worth
	positions   []float32
	segments    []float32
	inputNorm   norm
	layers      []layer
	// Only a classifier has these.
	pooler, classifier dense

	workspaces sync.Pool
	running    chan struct{} // bounds the workspaces in use
}

type layer struct {
	queryKeyValue simd.Linear // the three side by side
	attentionOut  simd.Linear
	attentionNorm norm
	expand        simd.Linear
	contract      simd.Linear
	outputNorm    norm
}

type norm struct{ scale, shift []float32 }

// dense is a layer in floats.
type dense struct{ weights, bias []float32 }

func newNetwork(config Config) *Network {
	n := &Network{Config: config, Kernels: simd.Best(), layers: make([]layer, config.Layers)}
	n.workspaces.New = func() any { return &workspace{Network: n} }
	// Twice the cores leaves room for queries beside a batch.
	n.running = make(chan struct{}, 2*runtime.GOMAXPROCS(0))
	return n
}

// Pooling says how the tokens' vectors become one.
type Pooling string

// The poolings, by their names in sentence-transformers.
const (
	Mean  Pooling = "mean"
	First Pooling = "cls"
	Max   Pooling = "max"
)

// Encode returns a vector of Width values, of no particular length. There must be from 1 to Positions ids.
func (n *Network) Encode(ids []int32, pooling Pooling) []float32 {
	return n.pool(ids, len(ids), pooling)
}

// Score returns a classifier's logit for a pair of texts. The second begins at ids[secondStart].
func (n *Network) Score(ids []int32, secondStart int) float32 {
	pooled := n.pooler.apply(n.pool(ids, secondStart, First))
	for i, value := range pooled {
		pooled[i] = float32(math.Tanh(float64(value)))
	}
	return n.classifier.apply(pooled)[0]
}

func (n *Network) pool(ids []int32, secondStart int, pooling Pooling) []float32 {
	n.running <- struct{}{}
	defer func() { <-n.running }()
	w := n.workspaces.Get().(*workspace)
	defer n.workspaces.Put(w)

	wanted := len(ids)
	if pooling == First {
		wanted = 1
	}
	w.run(ids, secondStart, wanted)
	pooled := slices.Clone(w.hidden.row(0))
	for token := 1; token < wanted; token++ {
		for i, value := range w.hidden.row(token) {
			if pooling == Max {
				pooled[i] = max(pooled[i], value)
			} else {
				pooled[i] += value // The sum points the same way as the mean.
			}
		}
	}
	return pooled
}

func (d dense) apply(in []float32) []float32 {
	out := make([]float32, len(d.bias))
	for output, sum := range d.bias {
		for i, weight := range d.weights[output*len(in):][:len(in)] {
			sum += weight * in[i]
		}
		out[output] = sum
	}
	return out
}
