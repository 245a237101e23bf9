package simd

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
)

// A shape is the size of the matrices in one comparison.
type shape struct{ rows, inputs, outputs int }

// startUpShape takes each loop of each kernel round more than once, in under a millisecond.
var startUpShape = shape{rows: 2*RowGroup + 1, inputs: 2 * WidthGroup, outputs: 2 * WidthGroup}

// compare runs each kernel and its plain twin on the same random values, and reports any difference.
func (k *Kernels) compare(s shape) error {
	got, want := k.exercise(s), Plain.exercise(s)
	var differences []error
	for name := range want {
		for i, wanted := range want[name] {
			if near := abs(got[name][i]-wanted) <= 3e-4*(1+abs(wanted)); !near {
				differences = append(differences, fmt.Errorf("%s %s: value %d is %g, not %g", k.Name, name, i, got[name][i], wanted))
				break
			}
		}
	}
	return errors.Join(differences...)
}

// exercise returns what each kernel makes of values that depend on the shape alone.
func (k *Kernels) exercise(s shape) map[string][]float32 {
	source := rand.New(rand.NewPCG(uint64(s.rows), uint64(s.inputs)))
	random := func(count int, deviation float64) []float32 {
		values := make([]float32, count)
		for i := range values {
			values[i] = float32(source.NormFloat64() * deviation)
		}
		return values
	}
	in, weights := random(s.rows*s.inputs, 3), random(s.inputs*s.outputs, 0.1)

	linear := make([]float32, RoundUp(s.rows, RowGroup)*s.outputs)
	k.Apply(NewLinear(weights, random(s.outputs, 1), in), linear, in, new(Scratch))

	// The strides and the depth are odd, as a text's length may be.
	product := make([]float32, RowGroup*(s.outputs+1))
	k.Product(product, s.outputs+1, random(RowGroup*(s.inputs+1), 1), s.inputs+1, weights, s.inputs-1, s.outputs)

	softmax, gelu, norm := random(s.inputs-ColumnGroup, 3), slices.Clone(in), random(s.inputs, 3)
	k.Softmax(softmax)
	for i := range softmax {
		softmax[i] *= float32(len(softmax)) // to about 1, where the tolerance is meant to apply
	}
	k.GELU(gelu)
	k.AddNorm(norm, random(s.inputs, 1), random(s.inputs, 1), random(s.inputs, 1), 0.1)

	return map[string][]float32{"Apply": linear[:s.rows*s.outputs], "Product": product, "Softmax": softmax, "GELU": gelu, "AddNorm": norm}
}
