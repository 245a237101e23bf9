// Package mavlink reads what a vehicle says of itself in MAVLink 1 or 2, live or from a telemetry
// log: where it is, and whether it is in the air. It writes nothing.
package mavlink

import (
	"encoding/binary"
	"iter"
)

// The messages that are read, by their ids in the common dialect.
const (
	heartbeat         = 0
	globalPositionInt = 33
	extendedSysState  = 245
)

// layouts gives each message's size, and the byte that its definition adds to the checksum.
var layouts = map[uint32]struct {
	payloadBytes int
	crcExtra     byte
}{
	heartbeat:         {9, 50},
	globalPositionInt: {28, 104},
	extendedSysState:  {2, 130},
}

const (
	startV1, headerBytesV1 = 0xFE, 6
	startV2, headerBytesV2 = 0xFD, 10
	checksumBytes          = 2
	// signedFlag is the only flag of version 2 that is known not to change how a frame reads.
	signedFlag = 1
)

// Message is one frame whose checksum is right. Its signature, if it has one, is not checked.
type Message struct {
	// System is the sender's id, which tells the vehicles on one link apart.
	System    uint8
	component uint8
	id        uint32
	payload   []byte
}

// Messages finds the messages that this package reads, each with its offset. It passes over
// other messages and damaged bytes.
func Messages(data []byte) iter.Seq2[int, Message] {
	return func(yield func(int, Message) bool) {
		for offset := 0; offset < len(data); {
			message, size := frameAt(data[offset:])
			if size > 0 && !yield(offset, message) {
				return
			}
			offset += max(size, 1)
		}
	}
}

// frameAt reads the frame that data starts with. Its size is 0 if there is none.
func frameAt(data []byte) (m Message, size int) {
	var headerBytes int
	switch {
	case len(data) > headerBytesV1 && data[0] == startV1:
		headerBytes, m = headerBytesV1, Message{System: data[3], component: data[4], id: uint32(data[5])}
	case len(data) > headerBytesV2 && data[0] == startV2 && data[2]&^signedFlag == 0:
		headerBytes, m = headerBytesV2, Message{System: data[5], component: data[6], id: binary.LittleEndian.Uint32(data[6:]) >> 8}
	default:
		return Message{}, 0
	}
	layout, known := layouts[m.id]
	end := headerBytes + int(data[1])
	if !known || len(data) < end+checksumBytes || checksum(data[1:end], layout.crcExtra) != binary.LittleEndian.Uint16(data[end:]) {
		return Message{}, 0
	}
	// Version 2 leaves out a payload's trailing zeros, and may add fields to its end.
	m.payload = make([]byte, layout.payloadBytes)
	copy(m.payload, data[headerBytes:end])
	return m, end + checksumBytes
}

// checksum is the CRC-16/MCRF4XX of some bytes and one more.
func checksum(data []byte, last byte) uint16 {
	crc := uint16(0xFFFF)
	add := func(b byte) {
		crc ^= uint16(b)
		for range 8 {
			crc = crc>>1 ^ 0x8408*(crc&1)
		}
	}
	for _, b := range data {
		add(b)
	}
	add(last)
	return crc
}
