// Package safetensors reads the format in which models publish their weights.
package safetensors

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/fleetline/fleetline/model/internal/mapped"
)

// A Tensor is a view into a safetensors file.
type Tensor struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
	data    []byte
}

var elementBytes = map[string]int{"I8": 1, "F16": 2, "BF16": 2, "F32": 4, "I32": 4, "F64": 8, "I64": 8}

// Parse reads the header of a safetensors file and checks that every tensor lies inside it.
func Parse(file []byte) (map[string]*Tensor, error) {
	const lengthBytes = 8
	if len(file) < lengthBytes || binary.LittleEndian.Uint64(file) > uint64(len(file)-lengthBytes) {
		return nil, errors.New("not a safetensors file")
	}
	headerEnd := lengthBytes + binary.LittleEndian.Uint64(file)
	var tensors map[string]*Tensor
	if err := json.Unmarshal(file[lengthBytes:headerEnd], &tensors); err != nil {
		return nil, fmt.Errorf("not a safetensors file: %w", err)
	}
	delete(tensors, "__metadata__")
	for name, t := range tensors {
		if t == nil {
			return nil, fmt.Errorf("tensor %q is null", name)
		}
		if err := t.locate(file[headerEnd:]); err != nil {
			return nil, fmt.Errorf("tensor %q %w", name, err)
		}
	}
	return tensors, nil
}

func (t *Tensor) locate(body []byte) error {
	size, supported := elementBytes[t.Type]
	if !supported {
		return fmt.Errorf("has the unsupported type %q", t.Type)
	}
	for _, extent := range t.Shape {
		if extent <= 0 || extent > len(body)/size {
			return fmt.Errorf("has the shape %v, which does not fit in the file; it may be cut short", t.Shape)
		}
		size *= extent
	}
	start, end := t.Offsets[0], t.Offsets[1]
	if start < 0 || end < start || end > len(body) || end-start != size {
		return fmt.Errorf("of shape %v does not lie at bytes %d to %d; the file may be cut short", t.Shape, start, end)
	}
	t.data = body[start:end]
	return nil
}

// AddScaled adds scale times the tensor's values, from index first on, to sum.
func (t *Tensor) AddScaled(sum []float32, first int, scale float32) {
	switch t.Type {
	case "F32":
		addScaled(sum, mapped.View[float32](t.data)[first:], scale)
	case "F64":
		addScaled(sum, mapped.View[float64](t.data)[first:], scale)
	case "I8":
		addScaled(sum, mapped.View[int8](t.data)[first:], scale)
	case "I32":
		addScaled(sum, mapped.View[int32](t.data)[first:], scale)
	case "I64":
		addScaled(sum, mapped.View[int64](t.data)[first:], scale)
	case "BF16":
		for i, upperHalf := range mapped.View[uint16](t.data)[first:][:len(sum)] {
			sum[i] += scale * math.Float32frombits(uint32(upperHalf)<<16)
		}
	case "F16":
		values := halfValues()
		for i, half := range mapped.View[uint16](t.data)[first:][:len(sum)] {
			sum[i] += scale * values[half]
		}
	}
}

// Values copies the tensor. Integers up to 2^24 are exact, which covers any row number.
func (t *Tensor) Values() []float32 {
	values := make([]float32, len(t.data)/elementBytes[t.Type])
	t.AddScaled(values, 0, 1)
	return values
}

func addScaled[T int8 | int32 | int64 | float32 | float64](sum []float32, values []T, scale float32) {
	for i, value := range values[:len(sum)] {
		sum[i] += scale * float32(value)
	}
}

// halfValues holds the value of every IEEE 754 half-precision number.
var halfValues = sync.OnceValue(func() *[1 << 16]float32 {
	var values [1 << 16]float32
	for half := range uint32(len(values)) {
		// Move the fields to their single-precision places, then correct the exponent's bias from 15 to 127.
		sign, magnitude := half>>15, half&0x7FFF
		values[half] = math.Float32frombits(sign<<31|magnitude<<13) * 0x1p112
	}
	return &values
})
