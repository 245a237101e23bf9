package bert

import (
	"math"
	"slices"

	"github.com/fleetline/fleetline/model/internal/simd"
)

// maxBlockRows is how many tokens go through a layer together. Their values then stay in the core's own cache.
const maxBlockRows = 10 * simd.RowGroup

// A workspace is the memory of one run. Its matrices have a row for each token, of the text or of a block.
type workspace struct {
	*Network
	hidden, queryKeyValue, context matrix
	update, inner                  matrix // of a block
	keys, values, scores           matrix // of an attention head
	scratch                        simd.Scratch

	// beforeLinear, if set, sees each linear layer with its input. Quantize fills the layers in through it.
	beforeLinear func(l *simd.Linear, in []float32)
}

type matrix struct {
	values []float32
	width  int
}

// resize leaves the values undefined. It adds the spare rows that the kernels need.
func (m *matrix) resize(rows, width int) {
	size := simd.RoundUp(rows, simd.RowGroup) * width
	m.values, m.width = slices.Grow(m.values[:0], size)[:size], width
}

func (m *matrix) row(i int) []float32            { return m.rows(i, i+1) }
func (m *matrix) rows(start, end int) []float32  { return m.values[start*m.width : end*m.width] }
func (m *matrix) from(row, column int) []float32 { return m.values[row*m.width+column:] }

// run leaves the final vectors of the first `wanted` tokens in hidden.
func (w *workspace) run(ids []int32, secondStart, wanted int) {
	tokens := len(ids)
	blocks := (tokens + maxBlockRows - 1) / maxBlockRows
	blockRows := simd.RoundUp((tokens+blocks-1)/blocks, simd.RowGroup)
	w.hidden.resize(tokens, w.Width)
	w.queryKeyValue.resize(tokens, 3*w.Width)
	w.context.resize(tokens, w.Width)
	w.update.resize(blockRows, w.Width)
	w.inner.resize(blockRows, w.InnerWidth)

	w.embed(ids, secondStart)
	for i := range w.layers {
		layer, rows := &w.layers[i], tokens
		if i == len(w.layers)-1 {
			rows = wanted
		}
		w.linear(&layer.queryKeyValue, &w.queryKeyValue, w.hidden.rows(0, tokens))
		for head := range w.Heads {
			w.attend(head, tokens, rows)
		}
		for start := 0; start < rows; start += blockRows {
			w.feedForward(layer, start, min(start+blockRows, rows))
		}
	}
}

func (w *workspace) embed(ids []int32, secondStart int) {
	for position, id := range ids {
		row, scale, segment := w.hidden.row(position), w.tokenScales[id], w.segments[:w.Width]
		if position >= secondStart {
			segment = w.segments[w.Width:][:w.Width]
		}
		for i, value := range w.tokens[int(id)*w.Width:][:w.Width] {
			row[i] = float32(value)*scale + segment[i]
		}
		w.Kernels.AddNorm(row, w.positions[position*w.Width:][:w.Width], w.inputNorm.scale, w.inputNorm.shift, w.Epsilon)
	}
}

// attend fills one head's columns of context, for the first `rows` tokens.
// The queries have been divided by the root of the head's width already.
func (w *workspace) attend(head, tokens, rows int) {
	width, columns := w.headWidth(), simd.RoundUp(tokens, simd.ColumnGroup)
	firstColumn := head * width
	w.scores.resize(simd.RowGroup, columns)
	w.gatherHead(firstColumn, tokens)
	for start := 0; start < rows; start += simd.RowGroup {
		w.Kernels.Product(w.scores.values, columns, w.queryKeyValue.from(start, firstColumn), 3*w.Width, w.keys.values, width, columns)
		for i := range min(simd.RowGroup, rows-start) {
			scores := w.scores.row(i)
			for spare := tokens; spare < columns; spare++ {
				scores[spare] = -math.MaxFloat32
			}
			w.Kernels.Softmax(scores)
		}
		w.Kernels.Product(w.context.from(start, firstColumn), w.Width, w.scores.values, columns, w.values.values, tokens, width)
	}
}

// gatherHead copies one head's keys and values into the panels that Product reads.
// The keys are transposed, to a column for each token.
func (w *workspace) gatherHead(firstColumn, tokens int) {
	const group = simd.ColumnGroup
	width := w.headWidth()
	w.keys.resize(width, simd.RoundUp(tokens, group))
	w.values.resize(tokens, width)
	for token := range tokens {
		row, column := w.queryKeyValue.from(token, firstColumn), token&(group-1)
		for first := 0; first < width; first += group {
			// Arrays spare these loops their bounds checks.
			square := (*[group * group]float32)(w.keys.values[(token-column)*width+first*group:])
			for i, key := range (*[group]float32)(row[w.Width+first:]) {
				square[i*group+column] = key
			}
			*(*[group]float32)(w.values.values[first*tokens+token*group:]) = [group]float32(row[2*w.Width+first:])
		}
	}
}

// feedForward is the rest of a layer, for a block of tokens. It mixes none of them.
func (w *workspace) feedForward(layer *layer, start, end int) {
	w.linear(&layer.attentionOut, &w.update, w.context.rows(start, end))
	w.addUpdate(layer.attentionNorm, start, end)
	w.linear(&layer.expand, &w.inner, w.hidden.rows(start, end))
	w.Kernels.GELU(w.inner.rows(0, end-start))
	w.linear(&layer.contract, &w.update, w.inner.rows(0, end-start))
	w.addUpdate(layer.outputNorm, start, end)
}

func (w *workspace) addUpdate(n norm, start, end int) {
	for token := start; token < end; token++ {
		w.Kernels.AddNorm(w.hidden.row(token), w.update.row(token-start), n.scale, n.shift, w.Epsilon)
	}
}

func (w *workspace) linear(l *simd.Linear, out *matrix, in []float32) {
	if w.beforeLinear != nil {
		w.beforeLinear(l, in)
	}
	w.Kernels.Apply(l, out.values, in, &w.scratch)
}
