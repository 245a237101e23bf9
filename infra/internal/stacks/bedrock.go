package stacks

import (
	"fmt"
	"strings"

	"github.com/aws/jsii-runtime-go"

	"github.com/fleetline/fleetline/internal/run/aws/bedrock"
)

const (
	titan     = "amazon.titan-embed-text-v2:0"
	novaMicro = "amazon.nova-micro-v1:0"
)

// giveBedrock lets a function call the two models, and no others.
func (s *service) giveBedrock(target function) {
	// Most regions serve Nova only through their geography's inference profile, which may send a call to a neighbour.
	geography, _, _ := strings.Cut(s.Region, "-")
	profile := strings.Replace(geography, "ap", "apac", 1) + "." + novaMicro
	target.AddEnvironment(jsii.String(bedrock.EmbedModelVariable), jsii.String(titan), nil)
	target.AddEnvironment(jsii.String(bedrock.RankModelVariable), &profile, nil)

	const invoke = "bedrock:InvokeModel"
	profileARN := fmt.Sprintf("arn:aws:bedrock:%s:%s:inference-profile/%s", s.Region, *s.stack.Account(), profile)
	allow(target.Role(), jsii.String("arn:aws:bedrock:"+s.Region+"::foundation-model/"+titan), invoke)
	allow(target.Role(), &profileARN, invoke)
	allowIf(target.Role(), jsii.String("arn:aws:bedrock:*::foundation-model/"+novaMicro),
		map[string]any{"bedrock:InferenceProfileArn": profileARN}, invoke)
	suppress(target.Role(), "IAM5", "One model, in whichever region the inference profile chooses.", `^Resource::arn:aws:bedrock:\*::foundation-model.amazon.nova-micro`)
}
