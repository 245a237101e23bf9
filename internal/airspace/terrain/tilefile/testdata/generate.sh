#!/bin/sh
# Writes the GeoTIFFs in this folder with GDAL, so that the reader is tested against an independent writer.
# Each is 37 by 21 samples, one arc-second apart, the first at 47.5 N 8.5 E. The ground is
# 300 + 7 * row - 11 * column metres high, with a void in row 2, column 3.
set -eu
cd "$(dirname "$0")"
mkdir -p read refused
source=$(mktemp --suffix .asc)
trap 'rm -f "$source"' EXIT
awk 'BEGIN {
	printf "ncols 37\nnrows 21\nxllcenter 8.5\nyllcenter %.15f\ncellsize %.18f\nNODATA_value -99\n", 47.5 - 20 / 3600, 1 / 3600
	for (row = 0; row < 21; row++) for (column = 0; column < 37; column++)
		printf "%d%s", row == 2 && column == 3 ? -99 : 300 + 7 * row - 11 * column, column == 36 ? "\n" : " "
}' >"$source"

write() {
	name=$1
	shift
	gdal_translate -q -a_srs EPSG:4326 "$@" "$source" "$name.tif"
}
tiled="-co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=16"
small="-ot Int16 -co COMPRESS=DEFLATE -co PREDICTOR=2"

write read/srtm -ot Int16 -mo AREA_OR_POINT=Point -co BLOCKYSIZE=4
write read/copernicus -ot Float32 -mo AREA_OR_POINT=Point -co COMPRESS=DEFLATE -co PREDICTOR=3 $tiled -a_srs EPSG:4326+3855
write read/lzw-strips -ot Int16 -co COMPRESS=LZW -co PREDICTOR=2 -co BLOCKYSIZE=8
write read/lzw-tiles-big-endian -ot Int16 -co COMPRESS=LZW -co PREDICTOR=2 -co ENDIANNESS=BIG $tiled
write read/float-big-endian -ot Float32 -co COMPRESS=LZW -co ENDIANNESS=BIG
write read/float-differences -ot Float32 -co COMPRESS=DEFLATE -co PREDICTOR=2
write read/bigtiff -ot Float64 -co BIGTIFF=YES -co COMPRESS=DEFLATE -co PREDICTOR=3
write read/cog -of COG -ot Int32 -co COMPRESS=DEFLATE -co OVERVIEW_COUNT=1 -co BLOCKSIZE=128
write read/decimetres $small -ot UInt16 -scale -100 900 0 10000 -a_scale 0.1 -a_offset -100 -a_nodata 0
write read/decimetres-egm96 $small -scale 0 100 0 1000 -a_scale 0.1 -a_srs EPSG:4326+5773
write read/feet $small -scale 0 304.8 0 1000 -a_srs EPSG:4326+8050
write read/described -a_srs '+proj=longlat +datum=WGS84' $small

write refused/utm $small -a_srs EPSG:32632
write refused/nad83 $small -a_srs EPSG:4269
write refused/navd88 $small -a_srs EPSG:4326+5703
write refused/ellipsoid $small -a_srs EPSG:4979
write refused/zstd -ot Int16 -co COMPRESS=ZSTD
write refused/picture $small -b 1 -b 1 -b 1
write refused/bytes $small -ot Byte -a_nodata none
write refused/mask $small -mask mask -a_nodata none --config GDAL_TIFF_INTERNAL_MASK YES
write refused/south-up $small -a_ullr 8.5 47.49 8.51 47.5
write refused/centimetres $small -ot Int32 -scale 0 1 0 100
write refused/unplaced $small -co PROFILE=BASELINE --config GDAL_PAM_ENABLED NO
