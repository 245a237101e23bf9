package rank

import (
	"cmp"
	"slices"

	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
)

// Fusion names the method, for diagnostics.
const Fusion = "weighted_sum"

// MinCosine is the cosine below which a vector alone does not make a hit.
const MinCosine = 0.18

// The weights of the other features, beside 1 for the lexical lane.
const (
	trustedDenseWeight = 0.5
	// An untrusted vector knows only spelling, which the lexical lane knows better.
	untrustedDenseWeight = 0.1
	feedbackWeight       = 0.3
)

// weakMatchShare is the share of a full lexical match below which even the best is a weak one.
const weakMatchShare = 0.4

// feedbackHits is how many of the best hits stand for the query's topic.
const feedbackHits = 5

// Feature is one part of a score: Contribution is Raw times Weight.
type Feature struct {
	Raw          float64 `json:"raw"`
	Weight       float64 `json:"weight"`
	Contribution float64 `json:"contribution"`
}

// Hit is a ranked candidate. Its features' contributions add up to its score, which is at most 1.
type Hit struct {
	Ref
	Score    float64
	Cosine   float64
	Features map[string]Feature
}

type scoredCandidate struct {
	*Candidate
	feedback, score float64
}

// Fuse returns the request's hits, best first.
//
// It adds scores, not ranks: a chunk that alone has a rare identifier should win by a distance,
// and ranks forget distances.
func (s Shortlist) Fuse() []Hit {
	request := s.request
	candidates := make([]scoredCandidate, 0, len(s.Candidates))
	for i := range s.Candidates {
		c := scoredCandidate{Candidate: &s.Candidates[i]}
		if c.WantsVector {
			c.cosine = c.Vector.Cosine(request.Vector)
		}
		if c.lexical.own+c.lexical.neighbours > 0 || request.TrustsVector && c.cosine >= MinCosine {
			candidates = append(candidates, c)
		}
	}
	weights := s.weigh(candidates)
	weights.order(candidates)
	if weights.feedback > 0 {
		candidates = s.addFeedback(candidates, weights.feedback)
		weights.order(candidates)
	}
	var hits []Hit
	for _, c := range s.pick(candidates) {
		hits = append(hits, Hit{Ref: c.Ref, Score: min(c.score, 1), Cosine: c.cosine, Features: weights.explain(c)})
	}
	return hits
}

// pick returns the first candidates, up to the limit and within the cap on each source id.
func (s Shortlist) pick(ordered []scoredCandidate) (picked []scoredCandidate) {
	taken := map[segment.Key]int{}
	for _, c := range ordered {
		if len(picked) == s.request.Limit {
			break
		}
		taken[c.sourceID]++
		if c.Claim != 0 || s.request.MaxPerSourceID == 0 || taken[c.sourceID] <= s.request.MaxPerSourceID {
			picked = append(picked, c)
		}
	}
	return picked
}

// addFeedback measures each candidate's likeness to the best few, which lifts chunks that are on
// the topic but put it in other words than the query's. It drops those that no likeness could make a hit.
func (s Shortlist) addFeedback(ordered []scoredCandidate, weight float64) []scoredCandidate {
	var leaders []vector.Packed
	for _, c := range ordered[:min(feedbackHits, len(ordered))] {
		leaders = append(leaders, c.Vector)
	}
	topic := vector.Centre(leaders)
	if picked := s.pick(ordered); len(picked) == s.request.Limit {
		last := picked[len(picked)-1]
		ordered = slices.DeleteFunc(ordered, func(c scoredCandidate) bool { return c.score+weight < last.score })
	}
	for i := range ordered {
		ordered[i].feedback = max(0, ordered[i].Vector.Cosine(topic))
	}
	return ordered
}

type weights struct {
	lexical, dense, feedback float64
}

// weigh scales each lane by its best candidate, so that models whose cosines run high or low get
// the same say, and then all of them so that no score is above 1.
func (s Shortlist) weigh(candidates []scoredCandidate) weights {
	var w weights
	bestLexical, bestCosine := 0.0, MinCosine
	for _, c := range candidates {
		bestLexical, bestCosine = max(bestLexical, float64(c.lexical.total())), max(bestCosine, c.cosine)
	}
	hasWords, hasVector := len(s.request.Query.Terms) > 0, s.request.Vector != nil
	if hasWords {
		w.lexical = 1
	}
	if hasWords && hasVector {
		w.dense, w.feedback = untrustedDenseWeight, feedbackWeight
	}
	if s.request.SeeksNearest() {
		w.dense = trustedDenseWeight
		// Chunks that share one common word with the query must not bury a good paraphrase of it.
		bestLexical = max(bestLexical, weakMatchShare*s.fullMatch)
	}
	sum := w.lexical + w.dense + w.feedback
	return weights{w.lexical / sum / cmp.Or(bestLexical, 1), w.dense / sum / bestCosine, w.feedback / sum}
}

func (w weights) order(candidates []scoredCandidate) {
	for i := range candidates {
		c := &candidates[i]
		c.score = w.lexical*float64(c.lexical.total()) + w.dense*max(0, c.cosine) + w.feedback*c.feedback
	}
	slices.SortFunc(candidates, func(a, b scoredCandidate) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(cmp.Compare(b.Claim, a.Claim), cmp.Compare(b.Doc, a.Doc))
	})
}

func (w weights) explain(c scoredCandidate) map[string]Feature {
	features := map[string]Feature{}
	add := func(name string, raw, weight float64) {
		if raw > 0 {
			features[name] = Feature{Raw: raw, Weight: weight, Contribution: raw * weight}
		}
	}
	add("bm25", float64(c.lexical.own), w.lexical)
	add("opening_word", float64(c.lexical.opening), w.lexical)
	add("neighbours", float64(c.lexical.neighbours), w.lexical)
	add("source", float64(c.lexical.parent), w.lexical)
	add("dense", c.cosine, w.dense)
	add("feedback", c.feedback, w.feedback)
	return features
}
