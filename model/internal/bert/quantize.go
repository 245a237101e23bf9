package bert

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/model/internal/mapped"
	"github.com/fleetline/fleetline/model/internal/safetensors"
	"github.com/fleetline/fleetline/model/internal/simd"
)

// Quantize builds a network from a safetensors file, and keeps no reference to it. The sample is a short text
// with its special tokens: running it shows which inputs of each layer are too large for a byte.
func Quantize(config Config, file mapped.File, sample []int32) (*Network, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	tensors, err := safetensors.Parse(file)
	if err != nil {
		return nil, err
	}
	source := &source{tensors: tensors}
	n, width := newNetwork(config), config.Width
	table := source.tensor("embeddings.word_embeddings.weight", config.Vocabulary, width)
	n.positions = source.floats("embeddings.position_embeddings.weight", config.Positions, width)
	n.segments = source.floats("embeddings.token_type_embeddings.weight", config.Segments, width)
	n.inputNorm = source.norm("embeddings.LayerNorm", width)
	if config.IsClassifier() {
		n.pooler, n.classifier = source.dense("pooler.dense", width, width)(), source.dense("classifier", 1, width)()
	}
	readers := map[*simd.Linear]func() dense{}
	for i := range n.layers {
		layer, prefix := &n.layers[i], fmt.Sprintf("encoder.layer.%d.", i)
		readers[&layer.queryKeyValue] = source.queryKeyValue(prefix+"attention.self.", config)
		readers[&layer.attentionOut] = source.dense(prefix+"attention.output.dense", width, width)
		readers[&layer.expand] = source.dense(prefix+"intermediate.dense", config.InnerWidth, width)
		readers[&layer.contract] = source.dense(prefix+"output.dense", width, config.InnerWidth)
		layer.attentionNorm = source.norm(prefix+"attention.output.LayerNorm", width)
		layer.outputNorm = source.norm(prefix+"output.LayerNorm", width)
	}
	if source.err != nil {
		return nil, source.err
	}

	// The file is four times the size of the result, so it is read a part at a time and evicted.
	n.quantizeTokens(table, file)
	w := &workspace{Network: n, beforeLinear: func(l *simd.Linear, in []float32) {
		original := readers[l]()
		*l = *simd.NewLinear(original.weights, original.bias, in)
		file.Evict()
	}}
	sample = sample[:min(len(sample), config.Positions, maxBlockRows)]
	w.run(sample, len(sample), len(sample))
	source.checkFinite(n.tokenScales)
	return n, source.err
}

func (n *Network) quantizeTokens(table *safetensors.Tensor, file mapped.File) {
	const tokensPerEviction = 4096
	n.tokens, n.tokenScales = make([]int8, n.Vocabulary*n.Width), make([]float32, n.Vocabulary)
	row := make([]float32, n.Width)
	for token := range n.Vocabulary {
		clear(row)
		table.AddScaled(row, token*n.Width, 1)
		scale := max(slices.Max(row), -slices.Min(row), 1e-12) / math.MaxInt8
		for i, value := range row {
			n.tokens[token*n.Width+i] = int8(math.RoundToEven(float64(value / scale)))
		}
		n.tokenScales[token] = scale
		if token%tokensPerEviction == 0 {
			file.Evict()
		}
	}
}

// source finds tensors by name, and keeps the first error.
type source struct {
	tensors map[string]*safetensors.Tensor
	err     error
}

// olderNames gives the names that checkpoints from TensorFlow use.
var olderNames = strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta")

func (s *source) tensor(name string, shape ...int) *safetensors.Tensor {
	older := olderNames.Replace(name)
	tensor := cmp.Or(s.tensors[name], s.tensors["bert."+name], s.tensors[older], s.tensors["bert."+older])
	switch {
	case s.err != nil:
	case tensor == nil:
		s.err = fmt.Errorf("no tensor is named %q", name)
	case !slices.Equal(tensor.Shape, shape):
		s.err = fmt.Errorf("tensor %q has the shape %v, where %v is needed", name, tensor.Shape, shape)
	case !strings.Contains(tensor.Type, "F"):
		s.err = fmt.Errorf("tensor %q has the type %s; use the model's unquantized weights", name, tensor.Type)
	}
	return tensor
}

func (s *source) floats(name string, shape ...int) []float32 { return s.read(s.tensor(name, shape...)) }

func (s *source) read(tensor *safetensors.Tensor) []float32 {
	if tensor == nil {
		return nil
	}
	values := tensor.Values()
	s.checkFinite(values)
	return values
}

func (s *source) checkFinite(values []float32) {
	for _, value := range values {
		if finite := value >= -math.MaxFloat32 && value <= math.MaxFloat32; !finite {
			s.err = cmp.Or(s.err, errors.New("some weights are not finite numbers"))
			return
		}
	}
}

func (s *source) norm(name string, width int) norm {
	return norm{scale: s.floats(name+".weight", width), shift: s.floats(name+".bias", width)}
}

// dense checks a layer's tensors now, and returns a function that reads them.
func (s *source) dense(name string, outputs, inputs int) func() dense {
	weights, bias := s.tensor(name+".weight", outputs, inputs), s.tensor(name+".bias", outputs)
	return func() dense { return dense{weights: s.read(weights), bias: s.read(bias)} }
}

// queryKeyValue joins the three layers into one, and folds attention's scaling into the queries.
func (s *source) queryKeyValue(prefix string, config Config) func() dense {
	var readers [3]func() dense
	for i, name := range []string{"query", "key", "value"} {
		readers[i] = s.dense(prefix+name, config.Width, config.Width)
	}
	return func() dense {
		query, key, value := readers[0](), readers[1](), readers[2]()
		scale := float32(1 / math.Sqrt(float64(config.headWidth())))
		for _, values := range [][]float32{query.weights, query.bias} {
			for i := range values {
				values[i] *= scale
			}
		}
		return dense{
			weights: slices.Concat(query.weights, key.weights, value.weights),
			bias:    slices.Concat(query.bias, key.bias, value.bias),
		}
	}
}
