package simd

import (
	"math"
	"slices"
)

// Plain runs on any processor, and defines what the other kernels must compute.
var Plain = &Kernels{
	Name:    "plain Go",
	Softmax: softmaxPlain, GELU: geluPlain, AddNorm: addNormPlain,
	product: productPlain, valueRange: valueRangePlain, toBytes: toBytesPlain,
	multiply: multiplyPlain, tileRows: 1, tileColumns: ColumnGroup,
}

func softmaxPlain(row []float32) {
	highest := slices.Max(row)
	var sum float32
	for i, score := range row {
		row[i] = float32(math.Exp(float64(score - highest)))
		sum += row[i]
	}
	for i := range row {
		row[i] /= sum
	}
}

func geluPlain(values []float32) {
	for i, value := range values {
		values[i] = value * float32(1+math.Erf(float64(value)/math.Sqrt2)) / 2
	}
}

func addNormPlain(row, residual, scale, shift []float32, epsilon float32) {
	var sum, squares float32
	for i := range row {
		row[i] += residual[i]
		sum += row[i]
	}
	mean := sum / float32(len(row))
	for _, value := range row {
		squares += (value - mean) * (value - mean)
	}
	deviation := float32(math.Sqrt(float64(squares/float32(len(row)) + epsilon)))
	for i, value := range row {
		row[i] = (value-mean)/deviation*scale[i] + shift[i]
	}
}

func productPlain(out []float32, outStride int, a []float32, aStride int, b []float32, depth, columns int) {
	for row := range RowGroup {
		for first := 0; first < columns; first += ColumnGroup {
			sums, panel := out[row*outStride+first:][:ColumnGroup], b[first*depth:]
			clear(sums)
			for i, factor := range a[row*aStride:][:depth] {
				for column, value := range panel[i*ColumnGroup:][:ColumnGroup] {
					sums[column] += factor * value
				}
			}
		}
	}
}

func valueRangePlain(row []float32) (low, high float32) { return slices.Min(row), slices.Max(row) }

func toBytesPlain(out []byte, row []float32, low, perUnit float32) {
	for i, value := range row {
		out[i] = byte(math.RoundToEven(float64((value - low) * perUnit)))
	}
}

func multiplyPlain(out []float32, outStride int, in []byte, inputs int, rows []rowFloats, weights []int8, floats []float32) {
	for r, row := range rows {
		var sums [ColumnGroup]int32
		for input := 0; input < inputs; input += laneBytes {
			x := in[r*inputs+input:][:laneBytes]
			lanes := weights[weightIndex(input):][:laneBytes*ColumnGroup]
			for column := range sums {
				w := lanes[column*laneBytes:][:laneBytes]
				sums[column] += int32(x[0])*int32(w[0]) + int32(x[1])*int32(w[1]) + int32(x[2])*int32(w[2]) + int32(x[3])*int32(w[3])
			}
		}
		for column, sum := range sums {
			value := float32(sum)*row.scale*floats[scaleRow*ColumnGroup+column] +
				floats[biasRow*ColumnGroup+column] + row.offset*floats[sumRow*ColumnGroup+column]
			for i, exact := range row.exact {
				value += exact * floats[(exactRow+i)*ColumnGroup+column]
			}
			out[r*outStride+column] = value
		}
	}
}
