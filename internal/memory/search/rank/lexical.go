package rank

import (
	"math"
	"sync"

	"github.com/fleetline/fleetline/internal/memory/search/analysis"
	"github.com/fleetline/fleetline/internal/memory/search/segment"
)

const (
	// BM25's usual constants.
	k1, b = 1.2, 0.75
	// neighbourShare is what a chunk borrows from the one before and the one after it, since a cut
	// often parts a question from its answer. The next but one lends half as much.
	neighbourShare = 0.35
	// wholeShare is what a chunk borrows from the whole text that it was cut from.
	wholeShare = 0.7
	// openingBonus rewards a text that opens with a word of the query. Headings, doc comments, log
	// lines and turns of talk all name their subject first, however common that name is.
	openingBonus = 1.0
)

// lexicalScore is a chunk's score on the lexical lane, part by part.
type lexicalScore struct {
	chunkScore
	whole float32
}

func (s lexicalScore) total() float32 { return s.own + s.opening + s.neighbours + s.whole }

// lexicalLane scores every chunk and claim that has a term of the query, and the chunks beside them.
type lexicalLane struct {
	corpus   *Corpus
	evidence Evidence
	// Chunks and claims share their statistics, so that their scores can be compared.
	documents, meanLength float32
	// fullMatch is the score of a text of average length that has each term of the query once.
	fullMatch float32

	chunks  []chunkScore
	reached []int32 // the positions with a score
	wholes  []wholeScore
	claims  map[int64]lexicalScore

	postings []segment.Posting // a buffer
}

type chunkScore struct{ own, opening, neighbours float32 }

type wholeScore struct {
	score float32
	count float32 // of the term being added
}

type match struct {
	position int32
	count    float32
}

// lanePool spares each search an allocation the size of the corpus.
var lanePool = sync.Pool{New: func() any { return new(lexicalLane) }}

func scoreLexically(corpus *Corpus, query analysis.Query, evidence Evidence) *lexicalLane {
	lane := lanePool.Get().(*lexicalLane)
	lane.corpus, lane.evidence, lane.claims = corpus, evidence, map[int64]lexicalScore{}
	lane.documents = float32(corpus.live + evidence.Claims.Count)
	lane.meanLength = float32(corpus.totalLength+float64(evidence.Claims.TotalLength)) / lane.documents
	if len(lane.chunks) < len(corpus.chunks) {
		lane.chunks = make([]chunkScore, len(corpus.chunks))
	}
	lane.wholes = make([]wholeScore, len(corpus.wholeLengths))
	var matches []match
	for _, term := range query.Terms {
		matches = lane.appendMatches(matches[:0], term.Term)
		if term.IsOpening {
			lane.addOpening(matches, evidence.Claims.Postings[term.Term])
			continue
		}
		lane.addTerm(float32(term.Weight), matches, evidence.Claims.Postings[term.Term])
		lane.addTermToWholes(float32(term.Weight), matches)
	}
	lane.lendToNeighbours()
	return lane
}

// release returns the lane to the pool, with every score back at zero.
func (l *lexicalLane) release() {
	for _, position := range l.reached {
		l.chunks[position] = chunkScore{}
	}
	*l = lexicalLane{chunks: l.chunks, reached: l.reached[:0], postings: l.postings}
	lanePool.Put(l)
}

func (l *lexicalLane) appendMatches(matches []match, term analysis.Term) []match {
	for i, table := range l.corpus.tables {
		block := l.evidence.Blocks[BlockKey{table.Info.ID, table.Info.BlockOf(term)}]
		l.postings = block.AppendPostings(l.postings[:0], term)
		for _, posting := range l.postings {
			if position := l.corpus.starts[i] + int32(posting.Ordinal); l.corpus.chunks[position].whole != none {
				matches = append(matches, match{position, float32(posting.Count)})
			}
		}
	}
	return matches
}

func rarity(documents float32, matching int) float32 {
	return float32(math.Log1p((float64(documents) - float64(matching) + 0.5) / (float64(matching) + 0.5)))
}

func saturation(count, length, meanLength float32) float32 {
	return count / (count + k1*(1-b+b*length/meanLength))
}

func (l *lexicalLane) addTerm(weight float32, matches []match, claims []ClaimPosting) {
	weight *= rarity(l.documents, len(matches)+len(claims))
	l.fullMatch += (1 + wholeShare) * weight * saturation(1, 1, 1)
	for _, m := range matches {
		l.reach(m.position).own += weight * saturation(m.count, l.corpus.chunks[m.position].length, l.meanLength)
	}
	for _, posting := range claims {
		score := l.claims[posting.Claim]
		score.own += weight * saturation(float32(posting.Count), float32(posting.Length), l.meanLength)
		score.whole = wholeShare * score.own // a claim is a whole text by itself
		l.claims[posting.Claim] = score
	}
}

func (l *lexicalLane) addOpening(matches []match, claims []ClaimPosting) {
	for _, m := range matches {
		l.reach(m.position).opening = openingBonus
	}
	for _, posting := range claims {
		score := l.claims[posting.Claim]
		score.opening = openingBonus
		l.claims[posting.Claim] = score
	}
}

// addTermToWholes is BM25 again, with each whole text as one document.
func (l *lexicalLane) addTermToWholes(weight float32, matches []match) {
	var matched []int32
	for _, m := range matches {
		whole := l.corpus.chunks[m.position].whole
		if l.wholes[whole].count == 0 {
			matched = append(matched, whole)
		}
		l.wholes[whole].count += m.count
	}
	documents := float32(len(l.wholes))
	meanLength := float32(l.corpus.totalLength) / documents
	weight *= rarity(documents, len(matched))
	for _, i := range matched {
		whole := &l.wholes[i]
		whole.score += weight * saturation(whole.count, l.corpus.wholeLengths[i], meanLength)
		whole.count = 0
	}
}

func (l *lexicalLane) lendToNeighbours() {
	// The range is fixed at its start, so chunks that only borrow do not lend in turn.
	for _, lender := range l.reached {
		loan := neighbourShare * l.chunks[lender].own
		if previous := l.corpus.chunks[lender].previous; previous != none {
			l.lend(previous, loan)
			l.lend(l.corpus.chunks[previous].previous, loan/2)
		}
		if next := l.corpus.chunks[lender].next; next != none {
			l.lend(next, loan)
			l.lend(l.corpus.chunks[next].next, loan/2)
		}
	}
}

func (l *lexicalLane) lend(position int32, loan float32) {
	if position != none {
		l.reach(position).neighbours += loan
	}
}

// reach returns a chunk's score, which the caller must then raise.
func (l *lexicalLane) reach(position int32) *chunkScore {
	score := &l.chunks[position]
	if *score == (chunkScore{}) {
		l.reached = append(l.reached, position)
	}
	return score
}

func (l *lexicalLane) scoreAt(position int32) lexicalScore {
	return lexicalScore{l.chunks[position], wholeShare * l.wholes[l.corpus.chunks[position].whole].score}
}
