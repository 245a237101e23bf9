package bedrock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/airspace/policy"
)

const (
	instructions = `You advise a drone that must yield to another. Every candidate maneuver has been proved safe. ` +
		`Order the candidates, best first: prefer what worked in similar verified episodes, then low energy and delay. ` +
		`Answer with JSON alone, as {"maneuver_ids": ["..."], "reason": "one sentence"}, using only the candidates' ids.`
	maxAnswerTokens = 300
)

var errNotARanking = errors.New("its answer is not a ranking")

// nova implements airspace.CandidateRanker.
type nova struct {
	runtime *bedrockruntime.Client
	model   string
}

func (n nova) Name() string {
	return providerName(n.model)
}

func (n nova) Rank(ctx context.Context, scenario airspace.Scenario, memories []episode.Recalled, safe []policy.Maneuver) (airspace.Ranking, error) {
	output, err := n.runtime.Converse(ctx, &bedrockruntime.ConverseInput{
		ModelId: &n.model,
		System:  []types.SystemContentBlock{&types.SystemContentBlockMemberText{Value: instructions}},
		Messages: []types.Message{{
			Role:    types.ConversationRoleUser,
			Content: []types.ContentBlock{&types.ContentBlockMemberText{Value: question(scenario, memories, safe)}},
		}},
		InferenceConfig: &types.InferenceConfiguration{Temperature: new(float32(0)), MaxTokens: new(int32(maxAnswerTokens))},
	})
	if err != nil {
		return airspace.Ranking{}, redacted(err)
	}
	message, ok := output.Output.(*types.ConverseOutputMemberMessage)
	if !ok {
		return airspace.Ranking{}, errNotARanking
	}
	var answer strings.Builder
	for _, block := range message.Value.Content {
		if text, ok := block.(*types.ContentBlockMemberText); ok {
			answer.WriteString(text.Value)
		}
	}
	return parseRanking(answer.String())
}

// question leaves out the episodes' titles, so that no operator's text can instruct the model.
func question(scenario airspace.Scenario, memories []episode.Recalled, safe []policy.Maneuver) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Encounter: %s\n\nVerified episodes:\n", describe(scenario.Encounter))
	for _, memory := range memories {
		fmt.Fprintf(&text, "%d. Similarity %.3f, flew %s. %s\n",
			memory.Rank, memory.Similarity, memory.ManeuverID, describe(memory.Encounter))
	}
	text.WriteString("\nCandidates:\n")
	for _, m := range safe {
		fmt.Fprintf(&text, "- %s, %s: climb %g m, right %g m, delay %g s, energy %g%%\n", m.ID, m.Name, m.ClimbM, m.RightM, m.DelayS, m.EnergyPct)
	}
	return text.String()
}

// parseRanking reads the first JSON object, since models like to wrap one in prose or a code fence.
func parseRanking(answer string) (airspace.Ranking, error) {
	var ranking struct {
		ManeuverIDs []string `json:"maneuver_ids"`
		Reason      string   `json:"reason"`
	}
	start := strings.Index(answer, "{")
	if start < 0 || json.NewDecoder(strings.NewReader(answer[start:])).Decode(&ranking) != nil {
		return airspace.Ranking{}, errNotARanking
	}
	return airspace.Ranking(ranking), nil
}
