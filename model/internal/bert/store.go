package bert

import (
	"errors"
	"io"

	"github.com/fleetline/fleetline/model/internal/mapped"
	"github.com/fleetline/fleetline/model/internal/simd"
)

// Alignment is a cache line. Each stored array begins at a multiple of it.
const Alignment = 64

// Write stores the network's arrays one after another. The bytes suit every kind of processor.
// No call may be running on the network meanwhile.
func (n *Network) Write(to io.Writer) (err error) {
	n.visitArrays(func(array []byte, size int) []byte {
		if err == nil {
			_, err = to.Write(array)
		}
		if err == nil {
			_, err = to.Write(make([]byte, simd.RoundUp(size, Alignment)-size))
		}
		return array
	})
	return err
}

// Map returns the network that Write stored in data. It copies nothing.
func Map(config Config, data []byte) (*Network, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	n, offset := newNetwork(config), 0
	n.visitArrays(func(_ []byte, size int) []byte {
		start := offset
		if offset += simd.RoundUp(size, Alignment); offset > len(data) {
			return nil
		}
		return data[start:][:size]
	})
	if offset != len(data) {
		return nil, errors.New("the weights do not fit the configuration")
	}
	return n, nil
}

// A visitor is given an array and the size that it should have, in bytes. It returns the array to use from then on.
type visitor func(array []byte, size int) []byte

// visitArrays defines the stored format: every array, in order.
func (n *Network) visitArrays(v visitor) {
	floats := func(array *[]float32, count int) {
		*array = mapped.View[float32](v(mapped.View[byte](*array), 4*count))
	}
	bytes := func(array *[]int8, count int) { *array = mapped.View[int8](v(mapped.View[byte](*array), count)) }
	norm := func(norm *norm) {
		floats(&norm.scale, n.Width)
		floats(&norm.shift, n.Width)
	}
	linear := func(l *simd.Linear, inputs, outputs int) {
		l.Inputs, l.Outputs = inputs, outputs
		l.Exact = mapped.View[int32](v(mapped.View[byte](l.Exact), 4*simd.ExactInputs))
		floats(&l.Floats, simd.FloatsPerOutput*outputs)
		bytes(&l.Weights, inputs*outputs)
	}

	bytes(&n.tokens, n.Vocabulary*n.Width)
	floats(&n.tokenScales, n.Vocabulary)
	floats(&n.positions, n.Positions*n.Width)
	floats(&n.segments, n.Segments*n.Width)
	norm(&n.inputNorm)
	for i := range n.layers {
		layer := &n.layers[i]
		linear(&layer.queryKeyValue, n.Width, 3*n.Width)
		linear(&layer.attentionOut, n.Width, n.Width)
		norm(&layer.attentionNorm)
		linear(&layer.expand, n.Width, n.InnerWidth)
		linear(&layer.contract, n.InnerWidth, n.Width)
		norm(&layer.outputNorm)
	}
	if n.IsClassifier() {
		floats(&n.pooler.weights, n.Width*n.Width)
		floats(&n.pooler.bias, n.Width)
		floats(&n.classifier.weights, n.Width)
		floats(&n.classifier.bias, 1)
	}
}
