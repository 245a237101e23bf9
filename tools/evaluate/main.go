// Command evaluate measures retrieval on Cranfield and LoCoMo, for each lane and fused.
// It runs the server's ranking code with no database. docs/search.md describes the data folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"text/tabwriter"

	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/rank/ranktest"
	"github.com/fleetline/fleetline/model"
)

// cutoff is the number of hits that the measures look at.
const cutoff = 10

// collection is a corpus with judged questions.
type collection struct {
	name      string
	records   []chunk.Record
	questions []question
}

type question struct {
	text     string
	relevant map[int]bool // positions in records
}

// measure scores the positions found for a question.
type measure func(found []int, relevant map[int]bool) float64

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "evaluate:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	if len(args) != 1 {
		return errors.New("name the data folder, as in: make evaluate DATA=path/to/folder")
	}
	folder := os.DirFS(args[0])
	cranfield, err := readCranfield(folder)
	if err != nil {
		return err
	}
	conversations, err := readLoCoMo(folder)
	if err != nil {
		return err
	}
	options := model.OptionsFromEnvironment(os.Getenv)
	options.AllowHash, options.Progress = true, os.Stderr
	loaded, err := model.Load(context.Background(), options)
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "Model: %s\n\n", loaded.Identity())
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "set\tquestions\tlexical\tdense\tfused")
	evaluate(cranfield, loaded.Embedder, nDCG).print(table, "Cranfield nDCG@10")
	var all totals
	for _, conversation := range conversations {
		one := evaluate(conversation, loaded.Embedder, recall)
		one.print(table, "  "+conversation.name)
		all.add(one)
	}
	all.print(table, "LoCoMo turn recall@10")
	return table.Flush()
}

// lanes are the table's columns. The empty one is both, fused.
var lanes = [...]rank.Lane{rank.Lexical, rank.Dense, ""}

type totals struct {
	questions int
	sums      [len(lanes)]float64
}

func (t *totals) add(other totals) {
	t.questions += other.questions
	for i, sum := range other.sums {
		t.sums[i] += sum
	}
}

func (t totals) print(table io.Writer, name string) {
	fmt.Fprintf(table, "%s\t%d", name, t.questions)
	for _, sum := range t.sums {
		fmt.Fprintf(table, "\t%.3f", sum/float64(t.questions))
	}
	fmt.Fprintln(table)
}

func evaluate(set collection, embedder model.Embedder, score measure) totals {
	index := ranktest.NewIndex(set.records, embedder)
	result := totals{questions: len(set.questions)}
	for _, question := range set.questions {
		for i, lane := range lanes {
			request := rank.NewRequest(question.text, embedder, lane)
			request.Limit = cutoff
			var found []int
			for _, hit := range index.Search(request) {
				found = append(found, int(hit.Doc-1))
			}
			result.sums[i] += score(found, question.relevant)
		}
	}
	return result
}

func recall(found []int, relevant map[int]bool) (share float64) {
	for _, position := range found {
		if relevant[position] {
			share += 1 / float64(len(relevant))
		}
	}
	return share
}

// nDCG gives every relevant document the same gain.
func nDCG(found []int, relevant map[int]bool) float64 {
	var gain, ideal float64
	for i := range cutoff {
		discount := 1 / math.Log2(float64(i+2))
		if i < len(found) && relevant[found[i]] {
			gain += discount
		}
		if i < len(relevant) {
			ideal += discount
		}
	}
	return gain / ideal
}
