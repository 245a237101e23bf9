package model

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/fleetline/fleetline/model/internal/bert"
	"github.com/fleetline/fleetline/model/internal/mapped"
	"github.com/fleetline/fleetline/model/internal/simd"
)

// A prepared file is a BERT bundle after quantizing: a quarter of the size, and ready to map. It holds the header
// as JSON, tokenizer.json, the network, and a CRC-32C of all that. Each of the first two is a section: its length
// as 4 bytes, its contents, and padding to bert.Alignment.
//
// It is derived data. To change the format or the quantizing, change this suffix, and bundles are prepared again.
const preparedSuffix = ".int8-v1"

const lengthBytes = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type preparedHeader struct {
	Digest   string // of the bundle that it was made from
	Config   bert.Config
	Settings settings

	tokenizer []byte // tokenizer.json, which has its own section
}

// calibrationText shows the network's large values. They come with the special tokens and with punctuation, in any text.
const calibrationText = "The drone, at 9."

// prepare quantizes a BERT bundle.
func prepare(bundle Bundle, config bert.Config) (*transformer, preparedHeader, error) {
	header := preparedHeader{Digest: bundle.Digest, Config: config}
	var err error
	if pinned, found := pins.withDigest(bundle.Digest); found {
		header.Settings = pinned.settings
	} else if header.Settings, err = readSettings(bundle.Dir, config); err != nil {
		return nil, header, err
	}
	if header.tokenizer, err = os.ReadFile(filepath.Join(bundle.Dir, tokenizerName)); err != nil {
		return nil, header, err
	}
	t, err := newTransformer(header.tokenizer, config, header.Settings)
	if err != nil {
		return nil, header, err
	}
	weights, err := mapped.Open(filepath.Join(bundle.Dir, weightsName))
	if err != nil {
		return nil, header, err
	}
	defer weights.Close()
	sample := slices.Concat(t.start, t.tokenize(calibrationText, t.MaxTokens), t.end)
	if t.network, err = bert.Quantize(config, weights, sample); err != nil {
		return nil, header, fmt.Errorf("%s: %w", weightsName, err)
	}
	return t, header, nil
}

// writePrepared writes beside path and renames, so that the file is whole or absent.
// The caller must be the only one who writes to path.
func writePrepared(path string, header preparedHeader, network *bert.Network) error {
	encoded, err := json.Marshal(header)
	if err != nil {
		return err
	}

	file, err := os.Create(path + partialSuffix)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	checksum := crc32.New(castagnoli)
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(io.MultiWriter(file, checksum))
	_, _ = out.Write(section(encoded))
	_, _ = out.Write(section(header.tokenizer))
	if err := errors.Join(network.Write(out), out.Flush(), binary.Write(file, binary.LittleEndian, checksum.Sum32())); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// openPrepared maps the prepared file of the bundle with the given digest, for the life of the process.
func openPrepared(path, digest string) (_ *transformer, err error) {
	file, err := mapped.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
		}
	}()
	header, arrays, err := parsePrepared(file)
	if err != nil {
		return nil, err
	}
	if header.Digest != digest {
		return nil, fmt.Errorf("it was made from the model %s, not %s", header.Digest, digest)
	}
	t, err := newTransformer(header.tokenizer, header.Config, header.Settings)
	if err == nil {
		t.network, err = bert.Map(header.Config, arrays)
	}
	file.Evict() // The checksum read it all, and most tokens are never used.
	return t, err
}

func parsePrepared(file []byte) (header preparedHeader, arrays []byte, err error) {
	end := len(file) - crc32.Size
	if end < 0 || crc32.Checksum(file[:end], castagnoli) != binary.LittleEndian.Uint32(file[end:]) {
		return header, nil, errors.New("the file is damaged")
	}
	encoded, rest := cutSection(file[:end])
	header.tokenizer, arrays = cutSection(rest)
	err = json.Unmarshal(encoded, &header)
	return header, arrays, err
}

func section(contents []byte) []byte {
	padded := make([]byte, simd.RoundUp(lengthBytes+len(contents), bert.Alignment))
	binary.LittleEndian.PutUint32(padded, uint32(len(contents)))
	copy(padded[lengthBytes:], contents)
	return padded
}

// cutSection returns nothing if data does not begin with a whole section.
func cutSection(data []byte) (contents, rest []byte) {
	if len(data) < lengthBytes {
		return nil, nil
	}
	end := lengthBytes + int(binary.LittleEndian.Uint32(data))
	if next := simd.RoundUp(end, bert.Alignment); next <= len(data) {
		return data[lengthBytes:end], data[next:]
	}
	return nil, nil
}
