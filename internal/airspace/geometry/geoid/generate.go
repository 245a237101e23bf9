//go:build ignore

// Generate packs PROJ's egm96_15.gtx (Debian package proj-data) into the PNG that geoid.go embeds.
package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"log"
	"math"
	"os"
)

type gtxHeader struct {
	SouthDeg, WestDeg, LatStepDeg, LonStepDeg float64
	Rows, Columns                             int32
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: go run generate.go egm96_15.gtx egm96.png")
	}
	if err := pack(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func pack(gtxPath, pngPath string) error {
	raw, err := os.ReadFile(gtxPath)
	if err != nil {
		return err
	}
	var gtx struct {
		Header   gtxHeader
		OffsetsM [721][1440]float32
	}
	if _, err := binary.Decode(raw, binary.BigEndian, &gtx); err != nil {
		return err
	}
	if gtx.Header != (gtxHeader{-90, -180, 0.25, 0.25, 721, 1440}) {
		return fmt.Errorf("%s is not a global 15-minute grid: %+v", gtxPath, gtx.Header)
	}

	grid := image.NewGray16(image.Rect(0, 0, 1440, 721))
	for y, row := range gtx.OffsetsM {
		for x, offsetM := range row {
			grid.SetGray16(x, y, color.Gray16{Y: uint16(math.Round(float64(offsetM)*100) + 1<<15)})
		}
	}
	var packed bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestCompression}
	if err := encoder.Encode(&packed, grid); err != nil {
		return err
	}
	return os.WriteFile(pngPath, packed.Bytes(), 0o644)
}
