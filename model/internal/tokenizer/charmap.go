package tokenizer

import (
	"encoding/binary"
	"errors"
	"strings"
)

// charMap is SentencePiece's table of replacements, which is close to Unicode's NFKC.
// It is a trie over bytes, stored as a double array. The zero value replaces nothing.
type charMap struct {
	nodes        []byte // four bytes each
	replacements string // each ends in a zero byte
}

// parseCharMap reads the size of the trie as four bytes, the trie, and then the replacements.
func parseCharMap(data []byte) (charMap, error) {
	const sizeBytes = 4
	if len(data) < sizeBytes || int(binary.LittleEndian.Uint32(data)) > len(data)-sizeBytes {
		return charMap{}, errors.New("its table of characters is cut short")
	}
	end := sizeBytes + binary.LittleEndian.Uint32(data)
	return charMap{nodes: data[sizeBytes:end], replacements: string(data[end:])}, nil
}

func (m charMap) apply(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for text != "" {
		replacement, length := m.longestMatch(text)
		out.WriteString(replacement)
		text = text[length:]
	}
	return out.String()
}

// longestMatch returns what replaces the first length bytes of text. With no match, the first byte replaces itself.
func (m charMap) longestMatch(text string) (replacement string, length int) {
	// A node has the byte that leads to it, a flag for the end of a match, and where its children are.
	// The child at offset 0 of such an end is a leaf, and holds the place of the replacement.
	const leafFlag, endFlag, labelBits = 1 << 31, 1 << 8, 1<<31 | 0xFF
	replacement, length = text[:1], 1
	children := childOffset(m.node(0))
	for i := 0; i < len(text) && text[i] != 0; i++ {
		at := children ^ uint32(text[i])
		node := m.node(at)
		if node&labelBits != uint32(text[i]) {
			break
		}
		children = at ^ childOffset(node)
		if node&endFlag != 0 {
			start := min(int(m.node(children)&^leafFlag), len(m.replacements))
			replacement, _, _ = strings.Cut(m.replacements[start:], "\x00")
			length = i + 1
		}
	}
	return replacement, length
}

// node returns 0, which matches no byte, outside the trie.
func (m charMap) node(index uint32) uint32 {
	if int(index) >= len(m.nodes)/4 {
		return 0
	}
	return binary.LittleEndian.Uint32(m.nodes[4*index:])
}

// childOffset reads a node's top 22 bits, which count in steps of 256 if bit 9 is set.
func childOffset(node uint32) uint32 {
	if node&(1<<9) != 0 {
		return node >> 10 << 8
	}
	return node >> 10
}
