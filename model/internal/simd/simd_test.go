package simd

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// An emulated run names the kernels that it is for, so that it cannot pass by running none.
var kernelsFlag = flag.String("kernels", "", "the kernels that this processor must choose")

// emulated returns kernels that this processor lacks, and that the test runs by other means.
var emulated = func(*testing.T) []*Kernels { return nil }

func TestTheFastestKernelsAreChosen(t *testing.T) {
	want := append(supported(), Plain)[0].Name
	if *kernelsFlag != "" {
		want = *kernelsFlag
	}
	if got := Best().Name; got != want {
		t.Errorf("chose %s, want %s", got, want)
	}
}

func TestKernelsAgreeWithPlainGo(t *testing.T) {
	shapes := []shape{{1, 32, 32}, {5, 384, 96}, {7, 1536, 32}, {12, 96, 128}, {49, 64, 64}}
	for _, k := range slices.Concat(supported(), emulated(t)) {
		t.Run(k.Name, func(t *testing.T) {
			for _, s := range shapes {
				if err := k.compare(s); err != nil {
					t.Errorf("%+v: %v", s, err)
				}
			}
		})
	}
}

func TestFaultyKernelsAreNotChosen(t *testing.T) {
	faults := map[string]func(*Kernels){
		"Softmax": func(k *Kernels) { k.Softmax = func([]float32) {} },
		"GELU": func(k *Kernels) {
			k.GELU = func(values []float32) { geluPlain(values); values[9] = float32(math.NaN()) }
		},
		"AddNorm": func(k *Kernels) {
			k.AddNorm = func(row, residual, scale, shift []float32, _ float32) { addNormPlain(row, residual, scale, shift, 0) }
		},
		"product": func(k *Kernels) { k.product = func([]float32, int, []float32, int, []float32, int, int) {} },
		"valueRange": func(k *Kernels) {
			k.valueRange = func(row []float32) (float32, float32) { return valueRangePlain(row[16:]) }
		},
		"byteBias": func(k *Kernels) { k.byteBias = 1 },
	}
	for name, damage := range faults {
		faulty, sound := *Plain, *Plain
		damage(&faulty)
		if firstCorrect([]*Kernels{&faulty, &sound}) != &sound {
			t.Errorf("a fault in %s went unnoticed", name)
		}
	}
}

// apply returns a layer's outputs for one row, from the kernels and from exact arithmetic.
func apply(k *Kernels, weights, in []float32) (got, want []float32) {
	outputs := len(weights) / len(in)
	got, want = make([]float32, RowGroup*outputs), make([]float32, outputs)
	k.Apply(NewLinear(weights, want, in), got, in, new(Scratch))
	for i, weight := range weights {
		want[i/len(in)] += weight * in[i%len(in)]
	}
	return got[:outputs], want
}

// Weights of one sign and size, with inputs at the ends of their range, give the largest 16-bit sums.
func TestExtremeValuesDoNotSaturate(t *testing.T) {
	const inputs, outputs = 64, 32
	weights := make([]float32, inputs*outputs)
	for i := range weights {
		output := i / inputs
		if i%runInputs <= output/2 {
			weights[i] = float32(1 - output%2*2)
		}
	}
	for _, k := range append(slices.Concat(supported(), emulated(t)), Plain) {
		for _, value := range []float32{1, -1} {
			got, want := apply(k, weights, slices.Repeat([]float32{value}, inputs))
			for i := range want {
				if abs(got[i]/want[i]-1) > 0.04 {
					t.Errorf("%s, inputs of %g: output %d is %g, want %g", k.Name, value, i, got[i], want[i])
				}
			}
		}
	}
}

func TestHugeInputsLeaveTheOthersTheirPrecision(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	weights, in := make([]float32, 384*32), make([]float32, 384)
	for i := range weights {
		weights[i], in[i%len(in)] = float32(source.NormFloat64()), float32(source.NormFloat64())
	}
	in[99], in[223] = 600, -300
	before := slices.Clone(in)
	got, want := apply(Best(), weights, in)
	for i := range want {
		// The ordinary inputs add up to about ±20.
		if abs(got[i]-want[i]) > 1.5 {
			t.Errorf("output %d is %g, want %g", i, got[i], want[i])
		}
	}
	if !slices.Equal(in, before) {
		t.Error("the input was changed")
	}
}

func TestZerosAndFarValuesStayFinite(t *testing.T) {
	for _, k := range append(supported(), Plain) {
		got, _ := apply(k, make([]float32, 32*32), make([]float32, 32))
		scores := append([]float32{5000, 5000}, slices.Repeat([]float32{-math.MaxFloat32}, 14)...)
		k.Softmax(scores)
		far := slices.Repeat([]float32{-500, 500}, 8)
		k.GELU(far)
		got = append(got[:1], scores[0], scores[15], far[0], far[1])
		for i, want := range []float32{0, 0.5, 0, 0, 500} {
			if near := abs(got[i]-want) < 0.01; !near {
				t.Errorf("%s: value %d is %g, want %g", k.Name, i, got[i], want)
			}
		}
	}
}
