package simd

import "golang.org/x/sys/cpu"

var avx2 = Kernels{
	Name:    "AVX2",
	Softmax: softmaxAVX2, GELU: geluAVX2, AddNorm: addNormAVX2,
	product: productAVX2, valueRange: valueRangeAVX2, toBytes: toBytesAVX2,
	multiply: multiplyAVX2, tileRows: 3, tileColumns: ColumnGroup,
}

func withVNNI(k Kernels) *Kernels {
	k.Name, k.multiply, k.tileRows, k.tileColumns = "AVX-512 VNNI", multiplyVNNI, 6, 2*ColumnGroup
	return &k
}

// supported lists the kernels that this processor can run, fastest first.
func supported() (sets []*Kernels) {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		if cpu.X86.HasAVX512F && cpu.X86.HasAVX512VNNI {
			sets = append(sets, withVNNI(avx2))
		}
		sets = append(sets, &avx2)
	}
	if cpu.X86.HasSSSE3 {
		ssse3 := *Plain
		ssse3.Name, ssse3.multiply = "SSSE3", multiplySSSE3
		sets = append(sets, &ssse3)
	}
	return sets
}

func multiplySSSE3(out []float32, outStride int, in []byte, inputs int, rows []rowFloats, weights []int8, floats []float32)
func multiplyAVX2(out []float32, outStride int, in []byte, inputs int, rows []rowFloats, weights []int8, floats []float32)
func multiplyVNNI(out []float32, outStride int, in []byte, inputs int, rows []rowFloats, weights []int8, floats []float32)
func productAVX2(out []float32, outStride int, a []float32, aStride int, b []float32, depth, columns int)
func valueRangeAVX2(row []float32) (low, high float32)
func toBytesAVX2(out []byte, row []float32, low, perUnit float32)
func softmaxAVX2(row []float32)
func geluAVX2(values []float32)
func addNormAVX2(row, residual, scale, shift []float32, epsilon float32)
