package simd

import "golang.org/x/sys/cpu"

// supported lists the kernels that this processor can run, fastest first.
// Every arm64 processor has NEON. Graviton2 and Apple's have the dot product too, and a Raspberry Pi 4 does not.
func supported() []*Kernels {
	neon := Kernels{
		Name:    "NEON",
		Softmax: softmaxNEON, GELU: geluNEON, AddNorm: addNormNEON,
		product: productNEON, valueRange: valueRangeNEON, toBytes: toBytesNEON, byteBias: 128,
		multiply: multiplyNEON, tileRows: 1, tileColumns: ColumnGroup,
	}
	if !cpu.ARM64.HasASIMDDP {
		return []*Kernels{&neon}
	}
	dot := neon
	dot.Name, dot.multiply, dot.tileRows = "NEON dot product", multiplyDot, 6
	return []*Kernels{&dot, &neon}
}

func multiplyNEON(out []float32, outStride int, in []byte, inputs int, rows []rowFloats, weights []int8, floats []float32)
func multiplyDot(out []float32, outStride int, in []byte, inputs int, rows []rowFloats, weights []int8, floats []float32)
func productNEON(out []float32, outStride int, a []float32, aStride int, b []float32, depth, columns int)
func valueRangeNEON(row []float32) (low, high float32)
func toBytesNEON(out []byte, row []float32, low, perUnit float32)
func softmaxNEON(row []float32)
func geluNEON(values []float32)
func addNormNEON(row, residual, scale, shift []float32, epsilon float32)
