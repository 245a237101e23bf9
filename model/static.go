package model

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fleetline/fleetline/model/internal/mapped"
	"github.com/fleetline/fleetline/model/internal/safetensors"
	"github.com/fleetline/fleetline/model/internal/tokenizer"
)

// maxStaticTokens is how much of a text a static model reads.
const maxStaticTokens = 512

// static is a Model2Vec model: a text's vector is the mean of its tokens' rows.
type static struct {
	tokenizer  *tokenizer.Tokenizer
	embeddings *safetensors.Tensor
	width      int
	mapping    []float32 // token id to row; nil when they are the same
	weights    []float32 // by token id; nil when all are 1
	identity   string
}

func (s *static) Identity() string { return s.identity }

func (s *static) IsSlow() bool { return false }

func (s *static) Knows(word string) bool { return s.tokenizer.Knows(word) }

func (s *static) EmbedQuery(text string) []float32 { return s.Embed(text) }

func (s *static) Embed(text string) []float32 {
	// As in the model2vec Python package, the text is cut twice, and unknown tokens count towards the limit.
	text = firstChars(text, maxStaticTokens*s.tokenizer.MedianPieceChars)
	vector := make([]float32, Dimensions)
	for _, id := range s.tokenizer.Tokenize(text, maxStaticTokens) {
		if id == s.tokenizer.Unknown {
			continue
		}
		row, weight := int(id), float32(1)
		if s.mapping != nil {
			row = int(s.mapping[id])
		}
		if s.weights != nil {
			weight = s.weights[id]
		}
		s.embeddings.AddScaled(vector[:s.width], row*s.width, weight)
	}
	// The sum points the same way as the mean.
	return normalize(vector)
}

// openStatic opens the bundle in dir. Its table stays mapped for the life of the process,
// so only the rows in use take memory, and processes share them.
func openStatic(dir, identity string) (*static, error) {
	tokenizerPath, tablePath := filepath.Join(dir, tokenizerName), filepath.Join(dir, weightsName)
	data, err := os.ReadFile(tokenizerPath)
	if err != nil {
		return nil, err
	}
	model := &static{identity: identity}
	if model.tokenizer, err = tokenizer.Parse(data); err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerPath, err)
	}
	if !model.tokenizer.IsWordPiece {
		return nil, fmt.Errorf("%s: a Model2Vec model needs a WordPiece tokenizer, not Unigram", tokenizerPath)
	}
	table, err := mapped.Open(tablePath)
	if err != nil {
		return nil, err
	}
	if err := model.readTable(table); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", tablePath, err), table.Close())
	}
	return model, nil
}

// readTable checks everything that Embed relies on, so that no text can index outside the file.
func (s *static) readTable(file []byte) error {
	tensors, err := safetensors.Parse(file)
	if err != nil {
		return err
	}
	s.embeddings = tensors["embeddings"]
	if s.embeddings == nil || len(s.embeddings.Shape) != 2 {
		return errors.New(`no two-dimensional tensor is named "embeddings"; this is not a Model2Vec model`)
	}
	rows := s.embeddings.Shape[0]
	if s.width = s.embeddings.Shape[1]; s.width > Dimensions {
		return fmt.Errorf("the model is %d wide, and at most %d is supported", s.width, Dimensions)
	}
	if s.weights, err = s.perToken(tensors, "weights"); err != nil {
		return err
	}
	if s.mapping, err = s.perToken(tensors, "mapping"); err != nil {
		return err
	}
	if s.mapping == nil && rows != s.tokenizer.Size {
		return fmt.Errorf("the table has %d rows, but the tokenizer has %d tokens", rows, s.tokenizer.Size)
	}
	for id, row := range s.mapping {
		if inside := row >= 0 && row < float32(rows); !inside {
			return fmt.Errorf("token %d maps to row %v of %d", id, row, rows)
		}
	}
	return nil
}

// perToken returns an optional tensor that has a value for each token.
func (s *static) perToken(tensors map[string]*safetensors.Tensor, name string) ([]float32, error) {
	if tensors[name] == nil {
		return nil, nil
	}
	values := tensors[name].Values()
	if len(values) != s.tokenizer.Size {
		return nil, fmt.Errorf("tensor %q has %d values, but the tokenizer has %d tokens", name, len(values), s.tokenizer.Size)
	}
	return values, nil
}

func firstChars(text string, count int) string {
	if len(text) <= count {
		return text
	}
	for offset := range text {
		if count == 0 {
			return text[:offset]
		}
		count--
	}
	return text
}
