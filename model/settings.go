package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/model/internal/bert"
)

// The files in which sentence-transformers says how to use a BERT network. Each is optional.
const (
	modulesName         = "modules.json"
	poolingName         = "1_Pooling/config.json"
	sentenceConfigName  = "sentence_bert_config.json"
	promptsName         = "config_sentence_transformers.json"
	tokenizerConfigName = "tokenizer_config.json"
)

// settingsFiles is in the order of the digest.
var settingsFiles = []string{modulesName, poolingName, sentenceConfigName, promptsName, tokenizerConfigName}

func settingsFilesIn(dir string) []string {
	return slices.DeleteFunc(slices.Clone(settingsFiles), func(name string) bool { return !exists(filepath.Join(dir, name)) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// settings is what those files say.
type settings struct {
	Pooling       bert.Pooling
	QueryPrompt   string
	PassagePrompt string
	MaxTokens     int // with the special tokens
	Lowercase     bool
}

// readConfig reads a bundle's config.json. It returns nil for a Model2Vec bundle, and refuses other architectures by name.
func readConfig(dir string) (*bert.Config, error) {
	var kind struct {
		ModelType string `json:"model_type"`
	}
	if err := readJSON(dir, configName, &kind); err != nil || kind.ModelType == "" || kind.ModelType == "model2vec" {
		return nil, err
	}
	if kind.ModelType != "bert" {
		return nil, fmt.Errorf("the architecture %q is not supported, only BERT and Model2Vec", kind.ModelType)
	}
	config := bert.Config{Activation: "gelu", Segments: 2, Epsilon: 1e-12}
	if err := readJSON(dir, configName, &config); err != nil {
		return nil, err
	}
	if config.Width > Dimensions && !config.IsClassifier() {
		return nil, fmt.Errorf("the model is %d wide, and at most %d is supported", config.Width, Dimensions)
	}
	return &config, config.Check()
}

func isBERT(dir string) bool {
	config, _ := readConfig(dir)
	return config != nil
}

func readSettings(dir string, config bert.Config) (settings, error) {
	var sentence struct {
		MaxTokens float64 `json:"max_seq_length"`
		Lowercase bool    `json:"do_lower_case"`
	}
	var tokenizer struct {
		MaxTokens float64 `json:"model_max_length"` // 1e30 where there is no limit
	}
	var prompts struct {
		ByName  map[string]string `json:"prompts"`
		Default string            `json:"default_prompt_name"`
	}
	pooling, err := readPooling(dir)
	err = errors.Join(err, checkModules(dir),
		readJSON(dir, sentenceConfigName, &sentence), readJSON(dir, tokenizerConfigName, &tokenizer), readJSON(dir, promptsName, &prompts))
	named, positions := prompts.ByName, float64(config.Positions)
	return settings{
		Pooling:       pooling,
		QueryPrompt:   cmp.Or(named["query"], named[prompts.Default]),
		PassagePrompt: cmp.Or(named["document"], named["passage"], named["corpus"], named[prompts.Default]),
		MaxTokens:     int(min(cmp.Or(sentence.MaxTokens, tokenizer.MaxTokens, positions), positions)),
		Lowercase:     sentence.Lowercase,
	}, err
}

func checkModules(dir string) error {
	var modules []struct{ Type, Path string }
	if err := readJSON(dir, modulesName, &modules); err != nil {
		return err
	}
	for _, module := range modules {
		switch kind := strings.TrimPrefix(path.Ext(module.Type), "."); {
		case kind == "Transformer" && module.Path == "", kind == "Normalize":
		case kind == "Pooling" && module.Path == path.Dir(poolingName):
			if !exists(filepath.Join(dir, poolingName)) {
				return fmt.Errorf("%s lists a pooling module, but %s is missing", modulesName, poolingName)
			}
		default:
			return fmt.Errorf("the module %s in %q is not supported", module.Type, module.Path)
		}
	}
	return nil
}

func readPooling(dir string) (bert.Pooling, error) {
	var file map[string]any
	if err := readJSON(dir, poolingName, &file); err != nil || file == nil {
		return bert.Mean, err
	}
	if file["include_prompt"] == false {
		return "", errors.New("pooling that leaves out the prompt is not supported")
	}
	// Older files have a flag for each mode, and newer ones name it.
	var modes []string
	for key, value := range file {
		if mode, isFlag := strings.CutPrefix(key, "pooling_mode_"); isFlag && value == true {
			modes = append(modes, mode)
		} else if key == "pooling_mode" {
			modes = append(modes, fmt.Sprint(value))
		}
	}
	slices.Sort(modes)
	switch mode := strings.Join(modes, " with "); mode {
	case "mean", "mean_tokens", "mean_sqrt_len_tokens":
		return bert.Mean, nil
	case "cls", "cls_token":
		return bert.First, nil
	case "max", "max_tokens":
		return bert.Max, nil
	default:
		return "", fmt.Errorf("the pooling %q is not supported, only mean, cls and max", mode)
	}
}

// readJSON leaves into as it is if the file does not exist.
func readJSON(dir, name string, into any) error {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
