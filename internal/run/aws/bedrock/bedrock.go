// Package bedrock lets Amazon Bedrock's models advise the planner: Titan embeds scenarios, and Nova
// orders maneuvers that are already proved safe. Neither can approve a route.
package bedrock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/smithy-go"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/episode"
)

// The settings.
const (
	EmbedModelVariable = "FLEETLINE_BEDROCK_EMBED_MODEL"
	RankModelVariable  = "FLEETLINE_BEDROCK_RANK_MODEL"
)

// Settings name the models to use. An empty name leaves that step to the built-in path.
type Settings struct {
	// EmbedModel is a Titan Text Embeddings V2 model, such as amazon.titan-embed-text-v2:0.
	EmbedModel string
	// RankModel is a model or inference profile for the Converse API, such as us.amazon.nova-micro-v1:0.
	RankModel string
	// Deadline bounds each step. Zero means the planner's default.
	Deadline time.Duration
}

// SettingsFromEnvironment reads the settings.
func SettingsFromEnvironment(getenv func(string) string) Settings {
	return Settings{EmbedModel: strings.TrimSpace(getenv(EmbedModelVariable)), RankModel: strings.TrimSpace(getenv(RankModelVariable))}
}

// Enabled reports whether any model is asked for. If not, no AWS configuration need be loaded.
func (s Settings) Enabled() bool {
	return s.EmbedModel != "" || s.RankModel != ""
}

// FromEnvironment returns the models that the environment turns on, if any.
func FromEnvironment(awsConfig aws.Config) airspace.Models {
	if settings := SettingsFromEnvironment(os.Getenv); settings.Enabled() {
		return New(awsConfig, settings)
	}
	return airspace.Models{}
}

// Load is New with the default AWS configuration, which it reads only if a model is asked for.
func Load(ctx context.Context, settings Settings) (airspace.Models, error) {
	if !settings.Enabled() {
		return airspace.Models{}, nil
	}
	loaded, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return airspace.Models{}, fmt.Errorf("load the AWS configuration for Bedrock: %w", err)
	}
	return New(loaded, settings), nil
}

// New returns the models that the settings ask for.
func New(awsConfig aws.Config, settings Settings) airspace.Models {
	// A commit is waiting, and the built-in path is quicker than a retry.
	runtime := bedrockruntime.NewFromConfig(awsConfig, func(options *bedrockruntime.Options) { options.Retryer = aws.NopRetryer{} })
	models := airspace.Models{Deadline: settings.Deadline}
	if settings.EmbedModel != "" {
		models.Embedder = titan{runtime, settings.EmbedModel}
	}
	if settings.RankModel != "" {
		models.Ranker = nova{runtime, settings.RankModel}
	}
	return models
}

// providerName leaves out all but the end of an ARN, which holds the account's id.
func providerName(model string) string {
	return "bedrock/" + model[strings.LastIndex(model, "/")+1:]
}

// redacted describes a failure for replies and receipts. AWS's own messages name roles and accounts.
func redacted(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return fmt.Errorf("it answered %.60s", refusal.ErrorCode())
	}
	return errors.New("the call failed; check the AWS region, the credentials and the network")
}

// describe puts an encounter into words. Region and class are left out: recall filters on them
// exactly, and they are operators' own text.
func describe(e episode.Encounter) string {
	kind := "crossing"
	switch {
	case e.MergeAngleDeg < 20:
		kind = "overtaking"
	case e.MergeAngleDeg < 60:
		kind = "shallow merging"
	case e.MergeAngleDeg > 150:
		kind = "head-on"
	}
	return fmt.Sprintf("Two drones on %s tracks, %.0f degrees apart, closing at %.1f m/s with %.0f m of height between them. "+
		"Crosswind %.1f kn. The one that yields has %.0f%% battery and the other %.0f%%.",
		kind, e.MergeAngleDeg, e.ClosingSpeedMPS, e.VerticalOffsetM, e.CrosswindKn, e.BatteryPct, e.OtherBatteryPct)
}
