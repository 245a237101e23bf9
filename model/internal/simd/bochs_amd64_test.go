package simd

import (
	"context"
	"debug/elf"
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/model/internal/mapped"
)

// QEMU does not emulate AVX-512, and Bochs emulates only whole machines. So each call of the VNNI kernel
// boots a machine with no operating system, whose memory holds that function's code and its arguments.
var bochsFlag = flag.Bool("bochs", false, "run the VNNI kernel in Bochs; the test binary needs its symbols, as `go test -c` leaves them")

const (
	argumentsAddress = 0x200000
	functionAddress  = argumentsAddress + 0x1000
	bochsConfig      = `
cpu: model=corei7_icelake_u, reset_on_triple_fault=0
megs: 16
romimage: file=boot.rom
optramimage1: file=memory, address=%#x
display_library: term
sound: driver=dummy
magic_break: enabled=1
`
)

func init() {
	emulated = func(t *testing.T) []*Kernels {
		if !*bochsFlag {
			return nil
		}
		k := withVNNI(avx2)
		k.multiply = newMachine(t, "multiplyVNNI").multiply
		return []*Kernels{k}
	}
}

type machine struct {
	t    *testing.T
	dir  string
	code []byte
}

func newMachine(t *testing.T, function string) machine {
	m := machine{t: t, dir: t.TempDir()}
	source, err := os.ReadFile("testdata/boot.s")
	m.check(err)
	m.write("boot.s", source)
	m.write("bochsrc", fmt.Appendf(nil, bochsConfig, argumentsAddress))
	m.run("as", "-o", "boot.o", "boot.s", fmt.Sprint("--defsym=ARGUMENTS=", argumentsAddress), fmt.Sprint("--defsym=FUNCTION=", functionAddress))
	m.run("objcopy", "-O", "binary", "-j", ".text", "boot.o", "boot.rom")

	self, err := elf.Open("/proc/self/exe")
	m.check(err)
	defer self.Close()
	symbols, err := self.Symbols()
	m.check(err)
	for _, symbol := range symbols {
		if strings.HasSuffix(symbol.Name, "."+function+".abi0") {
			text := self.Sections[symbol.Section]
			m.code = make([]byte, symbol.Size)
			_, err = text.ReadAt(m.code, int64(symbol.Value-text.Addr))
			m.check(err)
			return m
		}
	}
	t.Fatalf("the test binary has no %s", function)
	return m
}

func (m machine) multiply(out []float32, outStride int, in []byte, inputs int, rows []rowFloats, weights []int8, floats []float32) {
	memory := append(make([]byte, functionAddress-argumentsAddress), m.code...)
	var arguments []uint64
	addSlice := func(contents []byte, length int) (address int) {
		address = argumentsAddress + len(memory)
		memory = append(memory, contents...)
		arguments = append(arguments, uint64(address), uint64(length), uint64(length))
		return address
	}
	outBytes := mapped.View[byte](out)
	outAddress := addSlice(outBytes, len(out))
	arguments = append(arguments, uint64(outStride))
	addSlice(in, len(in))
	arguments = append(arguments, uint64(inputs))
	addSlice(mapped.View[byte](rows), len(rows))
	addSlice(mapped.View[byte](weights), len(weights))
	addSlice(mapped.View[byte](floats), len(floats))
	_, err := binary.Encode(memory, binary.LittleEndian, arguments)
	m.check(err)

	m.write("memory", memory)
	m.write("out", nil)
	m.write("commands", fmt.Appendf(nil, "continue\nwritemem \"out\" %#x %d\nquit\n", outAddress, len(outBytes)))
	log := m.run("bochs", "-q", "-f", "bochsrc", "-rc", "commands")
	result, err := os.ReadFile(filepath.Join(m.dir, "out"))
	if err != nil || copy(outBytes, result) != len(outBytes) {
		m.t.Fatalf("Bochs gave no result: %v\n%s", err, log)
	}
}

func (m machine) run(program string, arguments ...string) []byte {
	ctx, cancel := context.WithTimeout(m.t.Context(), 2*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, arguments...)
	command.Dir, command.Env = m.dir, append(os.Environ(), "TERM=dumb")
	output, err := command.CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return output
}

func (m machine) write(name string, content []byte) {
	m.check(os.WriteFile(filepath.Join(m.dir, name), content, 0o600))
}

func (m machine) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}
