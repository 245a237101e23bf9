package model

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxTokens is how much of a text the model reads.
const maxTokens = 512

// tokenizer is uncased BERT's WordPiece, with the ids of one bundle.
type tokenizer struct {
	starts        map[string]int32 // pieces that begin a word
	continuations map[string]int32 // pieces that go on with one, without their prefix
	literals      []addedToken
	unknown       int32
	size          int // one more than the highest id
	longestPiece  int // in bytes
	maxWordChars  int
	maxTextChars  int
}

// An addedToken, such as [MASK], is matched as it is written, before words are split.
type addedToken struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	Normalized bool   `json:"normalized"`
	Special    bool   `json:"special"`
}

// tokenizerFile is the part of tokenizer.json that decides the ids.
type tokenizerFile struct {
	AddedTokens []addedToken `json:"added_tokens"`
	Normalizer  struct {
		Type         string `json:"type"`
		CleanText    bool   `json:"clean_text"`
		SpaceHan     bool   `json:"handle_chinese_chars"`
		StripAccents *bool  `json:"strip_accents"` // null follows Lowercase
		Lowercase    bool   `json:"lowercase"`
	} `json:"normalizer"`
	PreTokenizer struct {
		Type string `json:"type"`
	} `json:"pre_tokenizer"`
	Model struct {
		Type         string     `json:"type"`
		Unknown      string     `json:"unk_token"`
		Prefix       string     `json:"continuing_subword_prefix"`
		MaxWordChars int        `json:"max_input_chars_per_word"`
		Vocabulary   vocabulary `json:"vocab"`
	} `json:"model"`
}

type piece struct {
	text string
	id   int32
}

// vocabulary is a list, where the file has an object, because building maps is most of the start-up time.
type vocabulary []piece

// UnmarshalJSONFrom leaves the list empty for the vocabularies of other tokenizer kinds.
func (v *vocabulary) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		return decoder.SkipValue()
	}
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for {
		name, err := decoder.ReadToken()
		if err != nil || name.Kind() == '}' {
			return err
		}
		text := name.String()
		number, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		id, err := strconv.ParseUint(string(number), 10, 31)
		if err != nil {
			return fmt.Errorf("token %q has the id %s", text, number)
		}
		*v = append(*v, piece{text: text, id: int32(id)})
	}
}

func (f *tokenizerFile) checkKind() error {
	normalizer := f.Normalizer
	stripsAccents := normalizer.StripAccents == nil || *normalizer.StripAccents
	switch {
	case f.Model.Type != "WordPiece":
		return fmt.Errorf("its model is %q", f.Model.Type)
	case f.PreTokenizer.Type != "BertPreTokenizer":
		return fmt.Errorf("its pre-tokenizer is %q", f.PreTokenizer.Type)
	case normalizer.Type != "BertNormalizer":
		return fmt.Errorf("its normalizer is %q", normalizer.Type)
	case !normalizer.CleanText || !normalizer.SpaceHan || !normalizer.Lowercase || !stripsAccents:
		return errors.New("its normalizer keeps case, accents, control characters or runs of Han")
	case f.Model.Prefix == "":
		return errors.New("it has no prefix for the later pieces of a word")
	}
	for _, token := range f.AddedTokens {
		if token.Content == "" || token.Normalized && !token.Special {
			return fmt.Errorf("it adds the phrase %q to its vocabulary", token.Content)
		}
	}
	return nil
}

func parseTokenizer(data []byte) (*tokenizer, error) {
	var file tokenizerFile
	// Looking for duplicate names would build one more map of the vocabulary.
	if err := json.Unmarshal(data, &file, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	if err := file.checkKind(); err != nil {
		return nil, fmt.Errorf("only uncased BERT WordPiece tokenizers are supported, but %w", err)
	}
	pieces := file.Model.Vocabulary
	t := &tokenizer{
		starts:        make(map[string]int32, len(pieces)),
		continuations: make(map[string]int32, len(pieces)/4),
		literals:      file.AddedTokens,
		maxWordChars:  file.Model.MaxWordChars,
	}
	for _, piece := range pieces {
		if rest, continues := strings.CutPrefix(piece.text, file.Model.Prefix); continues {
			t.continuations[rest] = piece.id
		} else {
			t.starts[piece.text] = piece.id
		}
		t.size = max(t.size, int(piece.id)+1)
		t.longestPiece = max(t.longestPiece, len(piece.text))
	}
	for _, token := range t.literals {
		if token.ID < 0 {
			return nil, fmt.Errorf("token %q has the id %d", token.Content, token.ID)
		}
		t.size = max(t.size, int(token.ID)+1)
	}
	var found bool
	if t.unknown, found = t.starts[file.Model.Unknown]; !found {
		return nil, fmt.Errorf("the unknown token %q is not in the vocabulary", file.Model.Unknown)
	}
	t.maxTextChars = maxTokens * pieces.medianChars()
	return t, nil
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
