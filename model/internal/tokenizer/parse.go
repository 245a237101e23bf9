package tokenizer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// file is the part of tokenizer.json that decides the ids.
type file struct {
	AddedTokens  []addedToken `json:"added_tokens"`
	Normalizer   step         `json:"normalizer"`
	PreTokenizer step         `json:"pre_tokenizer"`
	Model        struct {
		Type       string     `json:"type"`
		Vocabulary vocabulary `json:"vocab"`

		// WordPiece
		Unknown      string `json:"unk_token"`
		Prefix       string `json:"continuing_subword_prefix"`
		MaxWordChars int    `json:"max_input_chars_per_word"`

		// Unigram
		UnknownID    *int32 `json:"unk_id"`
		ByteFallback bool   `json:"byte_fallback"`
	} `json:"model"`
}

// A step is a normalizer or a pre-tokenizer. Its type decides which fields it has.
type step struct {
	Type string `json:"type"`

	// BertNormalizer
	CleanText    bool  `json:"clean_text"`
	SplitHan     bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"` // null follows Lowercase
	Lowercase    bool  `json:"lowercase"`

	CharMap []byte                 `json:"precompiled_charsmap"` // Precompiled
	Pattern struct{ Regex string } `json:"pattern"`              // Replace

	// Sequence
	Normalizers   []step `json:"normalizers"`
	PreTokenizers []step `json:"pretokenizers"`
}

// flatten returns the members of a sequence, or else the step itself.
func (s step) flatten() []step {
	if s.Type == "Sequence" {
		return slices.Concat(s.Normalizers, s.PreTokenizers)
	}
	return []step{s}
}

// Parse reads a tokenizer.json. It refuses what it does not support by name.
func Parse(data []byte) (*Tokenizer, error) {
	var f file
	// Looking for duplicate names would build one more map of the vocabulary.
	if err := json.Unmarshal(data, &f, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	t := &Tokenizer{Start: None, End: None, space: None, added: f.AddedTokens}
	var err error
	switch f.Model.Type {
	case "WordPiece":
		err = t.useWordPiece(&f)
	case "Unigram":
		err = t.useUnigram(&f)
	default:
		err = fmt.Errorf("its model is %q, not WordPiece or Unigram", f.Model.Type)
	}
	if err = cmp.Or(err, t.checkAdded()); err != nil {
		return nil, fmt.Errorf("the tokenizer is not supported: %w", err)
	}
	for _, piece := range f.Model.Vocabulary {
		t.register(piece.text, piece.id)
	}
	for _, token := range t.added {
		t.register(token.Content, token.ID)
	}
	t.MedianPieceChars = f.Model.Vocabulary.medianChars()
	return t, nil
}

func (t *Tokenizer) checkAdded() error {
	for _, token := range t.added {
		if token.Content == "" || token.Normalized && !token.Special {
			return fmt.Errorf("it adds the phrase %q to its vocabulary", token.Content)
		}
		if token.ID < 0 {
			return fmt.Errorf("token %q has the id %d", token.Content, token.ID)
		}
	}
	return nil
}

func (t *Tokenizer) register(token string, id int32) {
	t.Size = max(t.Size, int(id)+1)
	switch {
	case t.IsWordPiece && token == "[CLS]", !t.IsWordPiece && token == "<s>":
		t.Start = id
	case t.IsWordPiece && token == "[SEP]", !t.IsWordPiece && token == "</s>":
		t.End = id
	case !t.IsWordPiece && token == wordStart:
		t.space = id
	}
}

type piece struct {
	text  string
	id    int32
	score float64 // Unigram's log-probability
}

// vocabulary is read token by token into a list, because building maps is most of the start-up time.
type vocabulary []piece

// UnmarshalJSONFrom reads WordPiece's object of ids, or Unigram's array of pairs of a piece and its score.
func (v *vocabulary) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	opening, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	readPiece := readNamedID
	if opening.Kind() == '[' {
		readPiece = readScoredPair
	}
	for kind := decoder.PeekKind(); kind != '}' && kind != ']'; kind = decoder.PeekKind() {
		next := piece{id: int32(len(*v))}
		if err := readPiece(decoder, &next); err != nil {
			return err
		}
		*v = append(*v, next)
	}
	_, err = decoder.ReadToken()
	return err
}

func readNamedID(decoder *jsontext.Decoder, into *piece) error {
	name, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	into.text = name.String()
	number, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	id, err := strconv.ParseUint(string(number), 10, 31)
	if err != nil {
		return fmt.Errorf("token %q has the id %s", into.text, number)
	}
	into.id = int32(id)
	return nil
}

func readScoredPair(decoder *jsontext.Decoder, into *piece) error {
	for _, want := range []jsontext.Kind{'[', '"', '0', ']'} {
		token, err := decoder.ReadToken()
		switch {
		case err != nil:
			return err
		case token.Kind() != want:
			return fmt.Errorf("token %d is not a pair of a piece and its score", into.id)
		case want == '"':
			into.text = token.String()
		case want == '0':
			if into.score, err = strconv.ParseFloat(token.String(), 64); err != nil {
				return err
			}
		}
	}
	return nil
}

// medianChars returns the median length of a piece, rounded down.
func (v vocabulary) medianChars() int {
	lengths := make([]int, len(v))
	for i, piece := range v {
		lengths[i] = utf8.RuneCountInString(piece.text)
	}
	slices.Sort(lengths)
	return (lengths[(len(v)-1)/2] + lengths[len(v)/2]) / 2
}
