package wordpiece

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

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
		SplitHan     bool   `json:"handle_chinese_chars"`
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
	switch {
	case f.Model.Type != "WordPiece":
		return fmt.Errorf("its model is %q", f.Model.Type)
	case f.PreTokenizer.Type != "BertPreTokenizer":
		return fmt.Errorf("its pre-tokenizer is %q", f.PreTokenizer.Type)
	case f.Normalizer.Type != "BertNormalizer":
		return fmt.Errorf("its normalizer is %q", f.Normalizer.Type)
	case !f.Normalizer.CleanText:
		return errors.New("its normalizer keeps control characters")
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

// Parse reads a tokenizer.json. It refuses other kinds of tokenizer by name.
func Parse(data []byte) (*Tokenizer, error) {
	var file tokenizerFile
	// Looking for duplicate names would build one more map of the vocabulary.
	if err := json.Unmarshal(data, &file, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	if err := file.checkKind(); err != nil {
		return nil, fmt.Errorf("only BERT's WordPiece tokenizer is supported, but %w", err)
	}
	pieces := file.Model.Vocabulary
	t := &Tokenizer{
		starts:        make(map[string]int32, len(pieces)),
		continuations: make(map[string]int32, len(pieces)/4),
		added:         file.AddedTokens,
		maxWordChars:  file.Model.MaxWordChars,
		normalization: normalization{
			lowercase:    file.Normalizer.Lowercase,
			stripAccents: *cmp.Or(file.Normalizer.StripAccents, &file.Normalizer.Lowercase),
			splitHan:     file.Normalizer.SplitHan,
		},
	}
	for _, piece := range pieces {
		if rest, continues := strings.CutPrefix(piece.text, file.Model.Prefix); continues {
			t.continuations[rest] = piece.id
		} else {
			t.starts[piece.text] = piece.id
		}
		t.Size = max(t.Size, int(piece.id)+1)
		t.longestPiece = max(t.longestPiece, len(piece.text))
	}
	for _, token := range t.added {
		if token.ID < 0 {
			return nil, fmt.Errorf("token %q has the id %d", token.Content, token.ID)
		}
		t.Size = max(t.Size, int(token.ID)+1)
	}
	var found bool
	if t.Unknown, found = t.starts[file.Model.Unknown]; !found {
		return nil, fmt.Errorf("the unknown token %q is not in the vocabulary", file.Model.Unknown)
	}
	t.MedianPieceChars = pieces.medianChars()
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
