package output

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Table collects rows, and prints them aligned.
type Table [][]string

// Add appends a row.
func (t *Table) Add(cells ...string) {
	*t = append(*t, cells)
}

// Print writes the rows, each after indent.
func (t Table) Print(w io.Writer, indent string) {
	flatten := strings.NewReplacer("\t", " ", "\n", " ")
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range t {
		fmt.Fprint(table, indent)
		for _, cell := range row {
			fmt.Fprint(table, flatten.Replace(cell), "\t")
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush() // a Builder takes every write
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// PrintUnder prints the rows under a header, or says what there is none of.
func (t Table) PrintUnder(w io.Writer, ifEmpty string, header ...string) {
	if len(t) == 0 {
		fmt.Fprintln(w, ifEmpty)
		return
	}
	append(Table{header}, t...).Print(w, "")
}
