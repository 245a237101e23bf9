// Package simd is the arithmetic of a BERT encoder: in plain Go, and in assembly for SSSE3, AVX2,
// AVX-512 VNNI and Arm NEON. Every set of kernels reads the same weights.
//
// Matrices are float32 slices in row order. A stride is the distance between two rows, in values.
package simd

import "sync"

const (
	// RowGroup is a multiple of the rows that any kernel computes at once. Matrices are allocated
	// in whole groups. The spare rows are overwritten, and never affect the others.
	RowGroup = 6
	// ColumnGroup is the number of columns that a kernel computes at once.
	ColumnGroup = 16
	// WidthGroup divides the width of every Linear, on both sides.
	WidthGroup = 2 * ColumnGroup
)

// RoundUp returns the least multiple of group that is at least count.
func RoundUp(count, group int) int { return (count + group - 1) / group * group }

// Kernels is the set of routines for one kind of processor.
// The length of every row must be a positive multiple of ColumnGroup.
type Kernels struct {
	Name string

	// Softmax turns a row of scores into weights that sum to 1.
	Softmax func(row []float32)
	// GELU applies BERT's activation function to each value.
	GELU func(values []float32)
	// AddNorm adds residual to row, brings the sum to mean 0 and variance 1, and applies scale and shift.
	AddNorm func(row, residual, scale, shift []float32, epsilon float32)

	// product multiplies RowGroup rows of a by b. See Product.
	product func(out []float32, outStride int, a []float32, aStride int, b []float32, depth, columns int)
	// valueRange returns the lowest and the highest value.
	valueRange func(row []float32) (low, high float32)
	// toBytes rounds (value - low) * perUnit, which is from 0 to 255, to a byte. It takes whole WidthGroups.
	toBytes func(out []byte, row []float32, low, perUnit float32)
	// multiply computes tileColumns outputs of a Linear for len(rows) rows, a multiple of tileRows.
	multiply              func(out []float32, outStride int, in []byte, inputs int, rows []rowFloats, weights []int8, floats []float32)
	tileRows, tileColumns int
	// byteBias is what toBytes subtracts from each byte: 128 where multiply needs signed bytes.
	byteBias float32
}

// Product sets RowGroup rows of out to the same rows of a, times b.
// The matrix b is stored in panels: all depth rows of its first ColumnGroup columns, then of the next, and so on.
func (k *Kernels) Product(out []float32, outStride int, a []float32, aStride int, b []float32, depth, columns int) {
	// Slicing checks the bounds, which the assembly does not.
	const lastRow = RowGroup - 1
	k.product(out[:lastRow*outStride+columns], outStride, a[:lastRow*aStride+depth], aStride, b[:depth*columns], depth, columns)
}

// Best returns the fastest kernels that this processor has and that pass a comparison with plain Go.
// The comparison guards against an emulator or a virtual machine that claims more than it can do.
var Best = sync.OnceValue(func() *Kernels { return firstCorrect(supported()) })

func firstCorrect(candidates []*Kernels) *Kernels {
	for _, candidate := range candidates {
		if candidate.compare(startUpShape) == nil {
			return candidate
		}
	}
	return Plain
}
