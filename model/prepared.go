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

// A prepared file is a BERT bundle after quantizing: a quarter of the size, and ready to map. It holds the
// header's length as 4 bytes, the header as JSON, padding to bert.Alignment, the network, and a CRC-32C of all that.
//
// It is derived data. To change the format or the quantizing, change this suffix, and bundles are prepared again.
const preparedSuffix = ".prepared-v1"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type preparedHeader struct {
	Digest    string // of the bundle that it was made from
	Config    bert.Config
	Settings  settings
	Tokenizer []byte // tokenizer.json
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
	if header.Tokenizer, err = os.ReadFile(filepath.Join(bundle.Dir, tokenizerName)); err != nil {
		return nil, header, err
	}
	t, err := newTransformer(header.Tokenizer, config, header.Settings)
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
	start := append(binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), encoded...)
	start = append(start, make([]byte, simd.RoundUp(len(start), bert.Alignment)-len(start))...)

	file, err := os.Create(path + partialSuffix)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	checksum := crc32.New(castagnoli)
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(io.MultiWriter(file, checksum))
	_, _ = out.Write(start)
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
	t, err := newTransformer(header.Tokenizer, header.Config, header.Settings)
	if err == nil {
		t.network, err = bert.Map(header.Config, arrays)
	}
	return t, err
}

func parsePrepared(file []byte) (header preparedHeader, arrays []byte, err error) {
	const lengthBytes = 4
	damaged := errors.New("the file is damaged")
	if len(file) < lengthBytes+crc32.Size {
		return header, nil, damaged
	}
	body := file[:len(file)-crc32.Size]
	headerEnd := lengthBytes + int(binary.LittleEndian.Uint32(body))
	arraysStart := simd.RoundUp(headerEnd, bert.Alignment)
	if arraysStart > len(body) || crc32.Checksum(body, castagnoli) != binary.LittleEndian.Uint32(file[len(body):]) {
		return header, nil, damaged
	}
	err = json.Unmarshal(body[lengthBytes:headerEnd], &header)
	return header, body[arraysStart:], err
}
