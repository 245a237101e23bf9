package analysis

import "strings"

// maxQueryTerms bounds the work that one query can ask for. Later terms are ignored.
const maxQueryTerms = 512

// phraseWeight is what two words in a row add, beyond what each of them scores alone.
// Each beginning of a long identifier adds as much.
const phraseWeight = 0.25

// QueryTerm is one distinct term of a query.
type QueryTerm struct {
	Term   Term
	Weight float64
	// IsOpening marks the term that matches only texts that open with a word of the query.
	IsOpening bool
}

// Query is what the lexical lane looks for. Any of its terms may match; none is an operator.
type Query struct {
	Terms []QueryTerm
	// Words are the query's words as written, folded, without stop words.
	Words []string
	// roots are what the forms of each word start with, such as "stud" for study and studies.
	roots []string
}

// Query analyses the text of a search.
func (a *Analyser) Query(text string) Query {
	var query Query
	var stopTerms []QueryTerm
	seen := map[Term]bool{}
	a.tokenize(text, func(t token) {
		if seen[t.term] || len(query.Terms) >= maxQueryTerms {
			return
		}
		seen[t.term] = true
		term := QueryTerm{Term: t.term, Weight: 1}
		switch t.kind {
		case stopWord:
			stopTerms = append(stopTerms, term)
		case phrase, prefix:
			query.Terms = append(query.Terms, QueryTerm{Term: t.term, Weight: phraseWeight})
		case identifier:
			query.Terms = append(query.Terms, term)
		case word:
			query.Terms = append(query.Terms, term, QueryTerm{Term: t.term.asOpening(), Weight: 1, IsOpening: true})
			query.Words = append(query.Words, t.folded)
			query.roots = append(query.roots, sharedPrefix(t.folded, t.stem))
		}
	})
	if len(query.Terms) == 0 {
		query.Terms = stopTerms
	}
	return query
}

func sharedPrefix(word, stem string) string {
	const shortest = 3
	for end := len(stem); end >= shortest; end-- {
		if strings.HasPrefix(word, stem[:end]) {
			return stem[:end]
		}
	}
	return word
}

// CountKnown counts the query's words that pass a test, as written or without their ending.
func (q Query) CountKnown(knows func(word string) bool) (known int) {
	for i, word := range q.Words {
		if knows(word) || knows(q.roots[i]) || knows(strings.TrimSuffix(word, "s")) {
			known++
		}
	}
	return known
}

// TermIDs lists the terms alone, for looking them up.
func (q Query) TermIDs() []Term {
	terms := make([]Term, len(q.Terms))
	for i, term := range q.Terms {
		terms[i] = term.Term
	}
	return terms
}
