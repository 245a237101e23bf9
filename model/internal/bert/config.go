package bert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/model/internal/simd"
)

// Config is the part of a model's config.json that decides what it computes.
type Config struct {
	Architectures []string `json:"architectures"`
	Activation    string   `json:"hidden_act"`
	PositionType  string   `json:"position_embedding_type"`
	IsDecoder     bool     `json:"is_decoder"`

	Vocabulary int     `json:"vocab_size"`
	Positions  int     `json:"max_position_embeddings"`
	Segments   int     `json:"type_vocab_size"`
	Width      int     `json:"hidden_size"`
	InnerWidth int     `json:"intermediate_size"`
	Layers     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	Epsilon    float32 `json:"layer_norm_eps"`
}

// IsClassifier reports whether the model ends in a score, as a cross-encoder does.
func (c Config) IsClassifier() bool {
	return slices.Contains(c.Architectures, "BertForSequenceClassification")
}

// Check names the first thing in the configuration that this package cannot run.
func (c Config) Check() error {
	const maxLayers = 256
	switch {
	case c.IsDecoder:
		return fmt.Errorf("the architecture %v is a decoder, which is not supported", c.Architectures)
	// The later two approximate the first, more closely than a byte can show.
	case !slices.Contains([]string{"gelu", "gelu_new", "gelu_pytorch_tanh"}, c.Activation):
		return fmt.Errorf("the activation %q is not supported, only GELU", c.Activation)
	case cmp.Or(c.PositionType, "absolute") != "absolute":
		return fmt.Errorf("the position embedding %q is not supported, only absolute", c.PositionType)
	case min(c.Vocabulary, c.Positions, c.Segments, c.Width, c.InnerWidth, c.Layers, c.Heads) < 1 || c.Layers > maxLayers || c.Epsilon <= 0:
		return fmt.Errorf("a size is missing or out of range in %+v", c)
	case c.Width%simd.WidthGroup != 0 || c.InnerWidth%simd.WidthGroup != 0:
		return fmt.Errorf("the widths %d and %d are not supported, only multiples of %d", c.Width, c.InnerWidth, simd.WidthGroup)
	case c.Width%c.Heads != 0 || c.headWidth()%simd.ColumnGroup != 0:
		return fmt.Errorf("%d heads in a width of %d are not supported, only heads whose width is a multiple of %d", c.Heads, c.Width, simd.ColumnGroup)
	}
	return nil
}

func (c Config) headWidth() int { return c.Width / c.Heads }
