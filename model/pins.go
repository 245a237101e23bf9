package model

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/model/internal/bert"
)

// The default embedding model, its comparer, and the reranker.
const (
	PinnedName   = "intfloat/e5-small-v2"
	PinnedDigest = "a927abd25d8ad290951866fb3337e99aa6a61d7b96cbad96907091ce65a88806"
	ComparerName = "sentence-transformers/all-MiniLM-L6-v2"
	RerankerName = "cross-encoder/ms-marco-MiniLM-L6-v2"
)

// A pin names a model on the hub. It fixes the bytes by the bundle's digest, file by file,
// or, for a model that the user named, not at all.
type pin struct {
	name       string
	revision   string
	digest     string
	fileSHA256 map[string]string
	// settings stands in for a BERT model's settings files, so that its three main files are all that it needs.
	settings settings
	// comparer names the pin of a second model, which helps this one to find similar claims.
	comparer string
}

type pinList []pin

// pins lists the models whose bytes are known, the default first. Projects record these names: never remove one.
var pins = pinList{
	{
		name:     PinnedName,
		revision: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
		digest:   PinnedDigest,
		// The publisher gives the prompts in the model card, and in no file.
		settings: settings{Pooling: bert.Mean, QueryPrompt: "query: ", PassagePrompt: "passage: ", MaxTokens: 512},
		comparer: ComparerName,
	},
	{
		name:     ComparerName,
		revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
		digest:   "61b61d699e33ad9df95e5004dcf1f9eca149fc6340877ea9f4eaea5413c1ecc4",
		settings: settings{Pooling: bert.Mean, MaxTokens: 256},
	},
	{
		name:     "minishlab/potion-retrieval-32M",
		revision: "6fc8051fab2a1e0ee76689cf08c853792ac285e7",
		digest:   "2b0a528493d642b36bbc193c74bf657cf8034e0e995f205cc04b315174e05fa1",
	},
	{
		name:     "minishlab/potion-base-8M",
		revision: "bf8b056651a2c21b8d2565580b8569da283cab23",
		fileSHA256: map[string]string{
			configName:    "2a6ac0e9aaa356a68a5688070db78fc3a464fefe85d2f06a1905ce3718687553",
			weightsName:   "f65d0f325faadc1e121c319e2faa41170d3fa07d8c89abd48ca5358d9a223de2",
			tokenizerName: "e67e803f624fb4d67dea1c730d06e1067e1b14d830e2c2202569e3ef0f70bb50",
		},
	},
	{
		name:     RerankerName,
		revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
		digest:   "680064c16eb08043e846e3b1414c85c21aaa9140c793930e9d435ffb74ae527a",
		settings: settings{MaxTokens: 512},
	},
}

// IsPinned reports whether a bundle from Fetch is one of the models whose bytes are known.
func IsPinned(bundle Bundle) bool {
	return slices.ContainsFunc(pins, func(p pin) bool { return p.name == bundle.Name })
}

func (l pinList) withDigest(digest string) (pin, bool) {
	i := slices.IndexFunc(l, func(p pin) bool { return p.digest != "" && p.digest == digest })
	if i < 0 {
		return pin{}, false
	}
	return l[i], true
}

var hubName = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)

// named returns the pin of a model or, for any other name on the hub, one that takes its main branch.
func (l pinList) named(name string) (pin, error) {
	if i := slices.IndexFunc(l, func(p pin) bool { return strings.EqualFold(p.name, name) }); i >= 0 {
		return l[i], nil
	}
	if !hubName.MatchString(name) {
		return pin{}, fmt.Errorf("%q is not the name of a model on the hub, such as %s; FLEETLINE_MODEL_DIR takes a folder", name, PinnedName)
	}
	return pin{name: name, revision: mainBranch}, nil
}

func (p pin) fixesBytes() bool { return p.digest != "" || p.fileSHA256 != nil }

var errNotPinned = errors.New("not the pinned bytes")

// check tells whether the bundle in dir, which has the given digest, is this model.
func (p pin) check(dir, digest string, hashes hashCache) error {
	if p.digest != "" && digest != p.digest {
		return fmt.Errorf("%w: the digest is %s, not %s", errNotPinned, digest, p.digest)
	}
	if p.fileSHA256 == nil {
		return nil
	}
	for _, name := range bundleFiles {
		sum, err := hashes.sha256(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		if sum != p.fileSHA256[name] {
			return fmt.Errorf("%w: the SHA-256 of %s is %s, not %s", errNotPinned, name, sum, p.fileSHA256[name])
		}
	}
	return nil
}
