// Command evaluate measures retrieval on Cranfield and LoCoMo, for each lane and fused.
// It runs the server's ranking code with no database. docs/search.md describes the data folder.
package main

import (
	"context"
	"errors"
	"flag"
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
	rerank := flag.Bool("rerank", false, "also measure with the cross-encoder, which takes some minutes")
	flag.Parse()
	if err := run(flag.Args(), *rerank, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "evaluate:", err)
		os.Exit(1)
	}
}

func run(args []string, rerank bool, out io.Writer) error {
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
	ctx, options := context.Background(), model.OptionsFromEnvironment(os.Getenv)
	options.AllowHash, options.Progress = true, os.Stderr
	loaded, err := model.Load(ctx, options)
	if err != nil {
		return err
	}
	with, columns := models{embedder: loaded.Embedder}, "lexical\tdense\tfused"
	if rerank {
		if with.reranker, err = loaded.Library.Reranker(ctx); err != nil {
			return err
		}
		columns += "\treranked"
	}

	fmt.Fprintf(out, "Model: %s\n\n", loaded.Identity())
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "set\tquestions\t"+columns)
	scores, err := with.evaluate(ctx, cranfield, nDCG)
	if err != nil {
		return err
	}
	printMeans(table, "Cranfield nDCG@10", scores)
	var all [][]float64
	for _, conversation := range conversations {
		if scores, err = with.evaluate(ctx, conversation, recall); err != nil {
			return err
		}
		printMeans(table, "  "+conversation.name, scores)
		all = append(all, scores...)
	}
	printMeans(table, "LoCoMo turn recall@10", all)
	return table.Flush()
}

// printMeans prints the mean of each column of the questions' scores.
func printMeans(table io.Writer, name string, scores [][]float64) {
	fmt.Fprintf(table, "%s\t%d", name, len(scores))
	for column := 0; len(scores) > 0 && column < len(scores[0]); column++ {
		var sum float64
		for _, question := range scores {
			sum += question[column]
		}
		fmt.Fprintf(table, "\t%.3f", sum/float64(len(scores)))
	}
	fmt.Fprintln(table)
}

type models struct {
	embedder model.Embedder
	reranker model.Reranker // nil to leave that column out
}

// evaluate returns each question's scores: lexical, dense, fused and, with a reranker, reranked.
func (m models) evaluate(ctx context.Context, set collection, score measure) (scores [][]float64, err error) {
	index := ranktest.NewIndex(set.records, m.embedder)
	text := func(ref rank.Ref) string { return set.records[ref.Doc-1].Text }
	for _, question := range set.questions {
		var row []float64
		add := func(hits []rank.Hit) {
			var found []int
			for _, hit := range hits[:min(len(hits), cutoff)] {
				found = append(found, int(hit.Doc-1))
			}
			row = append(row, score(found, question.relevant))
		}
		request := index.Request(question.text, "")
		add(index.Search(index.Request(question.text, rank.Lexical)))
		add(index.Search(index.Request(question.text, rank.Dense)))
		add(index.Search(request))
		if m.reranker != nil {
			request.Limit = rank.RerankDepth
			hits := index.Search(request)
			if err := rank.Rerank(ctx, m.reranker, request, hits, text); err != nil {
				return nil, err
			}
			add(hits)
		}
		scores = append(scores, row)
	}
	return scores, nil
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
