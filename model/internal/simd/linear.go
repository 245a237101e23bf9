package simd

import (
	"cmp"
	"math"
	"slices"
)

const (
	// ExactInputs is the number of inputs that a Linear multiplies as floats. BERT has a few
	// that are hundreds of times larger than the rest, and would leave those no precision in a byte.
	ExactInputs = 2

	// A panel is ColumnGroup outputs. Its weights lie in the order [input/4][output][input%4],
	// so that the four bytes of a 32-bit lane belong to one output.
	laneBytes = 4
	// A panel's floats are rows of ColumnGroup values: the scale of the output's weights, its bias,
	// the sum of its weights, and its weight for each exact input.
	scaleRow, biasRow, sumRow, exactRow = 0, 1, 2, 3
	// FloatsPerOutput is the number of those rows.
	FloatsPerOutput = exactRow + ExactInputs

	// The SSSE3, AVX2 and basic NEON kernels add products in 16 bits before they widen the sum. Of each
	// runInputs inputs, those with the same input%4/2 share such a sum: eight products.
	runInputs = 16
	// maxRunSum bounds the positive weights of one 16-bit sum, and the negative ones. Rounding adds
	// at most 4 to it, and 128 × 255 fits in 16 bits, so no input can saturate or overflow the sum.
	maxRunSum = 124
)

// Linear is a layer that computes weights × input + bias, with a byte for each weight.
type Linear struct {
	Inputs, Outputs int
	Exact           []int32   // which inputs are exact
	Weights         []int8    // Inputs × Outputs, panel by panel
	Floats          []float32 // FloatsPerOutput × Outputs, panel by panel
}

// rowFloats goes with the bytes of one row of input. An input is about byte × scale + offset.
type rowFloats struct {
	scale, offset float32
	exact         [ExactInputs]float32
}

// NewLinear quantizes weights, which has a row for each output. The rows of sample are typical inputs,
// and decide which are kept exact.
func NewLinear(weights, bias, sample []float32) *Linear {
	l := &Linear{Inputs: len(weights) / len(bias), Outputs: len(bias)}
	l.Exact = largestColumns(sample, l.Inputs)
	l.Weights = make([]int8, len(weights))
	l.Floats = make([]float32, FloatsPerOutput*l.Outputs)
	row := make([]float32, l.Inputs)
	for output := range l.Outputs {
		panel, column := output/ColumnGroup, output%ColumnGroup
		bytes := l.Weights[panel*ColumnGroup*l.Inputs+column*laneBytes:]
		floats := l.Floats[panel*ColumnGroup*FloatsPerOutput+column:]
		copy(row, weights[output*l.Inputs:])
		for i, input := range l.Exact {
			floats[(exactRow+i)*ColumnGroup], row[input] = row[input], 0
		}
		scale, sum := largestRunSum(row)/maxRunSum, 0
		for input, weight := range row {
			rounded := int8(math.RoundToEven(float64(weight / scale)))
			bytes[weightIndex(input)] = rounded
			sum += int(rounded)
		}
		floats[scaleRow*ColumnGroup] = scale
		floats[biasRow*ColumnGroup] = bias[output]
		floats[sumRow*ColumnGroup] = scale * float32(sum)
	}
	return l
}

// weightIndex is the distance in a panel from an output's first weight to its weight for input.
func weightIndex(input int) int { return input/laneBytes*laneBytes*ColumnGroup + input%laneBytes }

// tiny stands in for a range of zero, so that it can be divided by.
const tiny = 1e-12

func largestRunSum(row []float32) float32 {
	largest := float32(tiny)
	for run := range slices.Chunk(row, runInputs) {
		var sums, magnitudes [2]float32
		for i, weight := range run {
			sums[i/2%2] += weight
			magnitudes[i/2%2] += abs(weight)
		}
		// The weights of the prevailing sign add up to the mean of these two.
		largest = max(largest, (magnitudes[0]+abs(sums[0]))/2, (magnitudes[1]+abs(sums[1]))/2)
	}
	return largest
}

func abs(value float32) float32 { return math.Float32frombits(math.Float32bits(value) &^ (1 << 31)) }

func largestColumns(matrix []float32, width int) []int32 {
	squares, columns := make([]float32, width), make([]int32, width)
	for i, value := range matrix {
		squares[i%width] += value * value
		columns[i%width] = int32(i % width)
	}
	slices.SortStableFunc(columns, func(a, b int32) int { return cmp.Compare(squares[b], squares[a]) })
	return columns[:ExactInputs]
}

// Scratch is working memory for Apply. The zero value is ready, and grows as needed.
type Scratch struct {
	bytes []byte
	rows  []rowFloats
}

// Apply computes the layer for each row of in. It writes whole groups of rows to out.
// It changes in while it runs, and restores it.
func (k *Kernels) Apply(l *Linear, out, in []float32, scratch *Scratch) {
	count := len(in) / l.Inputs
	padded := RoundUp(count, k.tileRows)
	bytes := slices.Grow(scratch.bytes[:0], padded*l.Inputs)[:padded*l.Inputs]
	rows := slices.Grow(scratch.rows[:0], padded)[:padded]
	scratch.bytes, scratch.rows = bytes, rows
	for i := range count {
		k.quantize(bytes[i*l.Inputs:][:l.Inputs], &rows[i], in[i*l.Inputs:][:l.Inputs], l.Exact)
	}
	out = out[:padded*l.Outputs]
	for first := 0; first < l.Outputs; first += k.tileColumns {
		weights := l.Weights[first*l.Inputs:][:k.tileColumns*l.Inputs]
		floats := l.Floats[first*FloatsPerOutput:][:k.tileColumns*FloatsPerOutput]
		k.multiply(out[first:], l.Outputs, bytes, l.Inputs, rows, weights, floats)
	}
}

// quantize spreads a row's own range over the 256 values of a byte, so rows do not affect each other.
func (k *Kernels) quantize(bytes []byte, floats *rowFloats, row []float32, exact []int32) {
	for i, input := range exact {
		floats.exact[i], row[input] = row[input], 0
	}
	low, high := k.valueRange(row)
	span := max(high-low, tiny)
	k.toBytes(bytes, row, low, math.MaxUint8/span)
	floats.scale = span / math.MaxUint8
	floats.offset = low + k.byteBias*floats.scale
	for i, input := range exact {
		row[input] = floats.exact[i]
	}
}
