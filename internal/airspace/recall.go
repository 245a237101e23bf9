package airspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/airspace/policy"
)

const (
	recallLimit = 3
	// nearestLimit leaves room for those of a model's nearest episodes that are not really similar.
	nearestLimit = 10
	// rejectedLimit bounds how many of the nearest rejected episodes are looked through.
	rejectedLimit = 100
	// clearlyMoreSimilar is the lead that a verified episode needs to outweigh a rejected one of its maneuver.
	clearlyMoreSimilar = 0.05
)

// orderByEpisodes sorts the safe maneuvers, which come cheapest first. Those of similar verified
// episodes go to the front, in the order of the episodes or of a model that has read them. Those of
// similar rejected episodes go to the back.
func (d *decision) orderByEpisodes(ctx context.Context, from EpisodeReader, scenario Scenario, safe []option, models *modelCalls) error {
	question := modelQuestion{scenario: scenario, minSimilarity: d.policy().MinEpisodeSimilarity}
	for _, o := range safe {
		question.safe = append(question.safe, *o.maneuver)
	}
	answer, err := models.answerTo(question)
	if err != nil {
		return err
	}
	if d.finding.Memories, err = recallVerified(ctx, from, d.tenant, question, answer.vector); err != nil {
		return err
	}
	var preferred []string
	preferred, d.finding.Providers = answer.order(d.finding.Memories)
	if err := d.markRejected(ctx, from, question); err != nil {
		return err
	}
	place := func(m *policy.Maneuver) int {
		switch i := slices.Index(preferred, m.ID); {
		case d.finding.candidate(m.ID).PutLast != nil:
			return len(preferred) + 1
		case i < 0:
			return len(preferred)
		default:
			return i
		}
	}
	slices.SortStableFunc(safe, func(a, b option) int { return cmp.Compare(place(a.maneuver), place(b.maneuver)) })
	return nil
}

// recallVerified gives the verified episodes nearest to a vector that are really like the encounter.
// That is always judged by the physical features, since a model's similarities have no common scale.
func recallVerified(ctx context.Context, from EpisodeReader, tenant string, q modelQuestion, like episode.Vector) ([]episode.Recalled, error) {
	nearest, err := from.Recall(ctx, tenant, q.scenario, episode.StandingVerified, like, nearestLimit)
	similar := slices.DeleteFunc(nearest, q.isUnlike)
	similar = similar[:min(len(similar), recallLimit)]
	for i := range similar {
		similar[i].Rank = i + 1
	}
	return similar, err
}

func (q modelQuestion) isUnlike(recalled episode.Recalled) bool {
	return recalled.Encounter.Similarity(q.scenario.Encounter) < q.minSimilarity
}

// markRejected notes, on each candidate, the most similar episode in which reviewers rejected its
// maneuver, unless that maneuver was verified in an encounter that is clearly more like this one.
func (d *decision) markRejected(ctx context.Context, from EpisodeReader, q modelQuestion) error {
	nearest, err := from.Recall(ctx, d.tenant, q.scenario, episode.StandingRejected, q.scenario.Encounter.Features(), rejectedLimit)
	for _, rejected := range slices.DeleteFunc(nearest, q.isUnlike) {
		outweighs := func(verified episode.Recalled) bool {
			return verified.ManeuverID == rejected.ManeuverID &&
				verified.Encounter.Similarity(q.scenario.Encounter) > rejected.Similarity+clearlyMoreSimilar
		}
		candidate := d.finding.candidate(rejected.ManeuverID)
		if candidate != nil && candidate.PutLast == nil && !slices.ContainsFunc(d.finding.Memories, outweighs) {
			candidate.PutLast = &PutLast{
				EpisodeID: rejected.ID, Similarity: rejected.Similarity,
				Detail: fmt.Sprintf("it went badly in a similar encounter: reviewers rejected episode %s, %q", rejected.ID, rejected.Title),
			}
		}
	}
	return err
}

// candidate is nil for a maneuver that was not tried.
func (f Finding) candidate(id string) *Candidate {
	if i := slices.IndexFunc(f.Candidates, func(c Candidate) bool { return c.ID == id }); i >= 0 {
		return &f.Candidates[i]
	}
	return nil
}

// guideTo gives the id of the recalled episode that led to a maneuver, or nil if none did.
func (f Finding) guideTo(maneuverID string) *string {
	i := slices.IndexFunc(f.Memories, func(memory episode.Recalled) bool { return memory.ManeuverID == maneuverID })
	if i < 0 || f.candidate(maneuverID).PutLast != nil {
		return nil
	}
	return &f.Memories[i].ID
}
