package bedrock

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"

	"github.com/fleetline/fleetline/internal/airspace"
)

const titanDimensions = 512

// titan implements airspace.ScenarioEmbedder.
type titan struct {
	runtime *bedrockruntime.Client
	model   string
}

func (t titan) Space() string {
	return fmt.Sprintf("%s/%d", providerName(t.model), titanDimensions)
}

func (t titan) Embed(ctx context.Context, scenario airspace.Scenario) ([]float32, error) {
	body, err := json.Marshal(map[string]any{"inputText": describe(scenario.Encounter), "dimensions": titanDimensions, "normalize": true})
	if err != nil {
		return nil, err
	}
	output, err := t.runtime.InvokeModel(ctx, &bedrockruntime.InvokeModelInput{
		ModelId: &t.model, Body: body, ContentType: new("application/json"), Accept: new("application/json"),
	})
	if err != nil {
		return nil, redacted(err)
	}
	var reply struct{ Embedding []float32 }
	if json.Unmarshal(output.Body, &reply) != nil || len(reply.Embedding) != titanDimensions {
		return nil, fmt.Errorf("its answer is not a vector of %d numbers", titanDimensions)
	}
	return reply.Embedding, nil
}
