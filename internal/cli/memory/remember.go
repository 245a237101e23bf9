package memory

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
)

func rememberCommand() *cobra.Command {
	var flags draftFlags
	cmd := &cobra.Command{
		Use:   "remember [TEXT]",
		Short: "Record a claim, and hear if it conflicts with another",
		Long: `Record a claim, and hear if it conflicts with another.

Claims are compared when they have a subject, a predicate and a value. A value
that is valid JSON is read as JSON, so 8080 is a number; anything else is text.`,
		Example: `  fleetline remember "The API listens on 8080." --subject api --predicate port --value 8080
  fleetline remember --subject api --predicate "talks to" --value redis --many-valued
  fleetline remember "Ask about the freeze before Friday." --kind note --private`,
		RunE: func(cmd *cobra.Command, args []string) error {
			flags.request.Action = "record"
			return flags.send(cmd, args, client.Claim{})
		},
	}
	flags.addTo(cmd)
	return cmd
}

// draftFlags describe a new claim, for remember and supersede.
type draftFlags struct {
	request       client.RememberRequest
	value         string
	deny, private bool
	cite          []string
}

func (f *draftFlags) addTo(cmd *cobra.Command) {
	flags, draft := cmd.Flags(), &f.request
	flags.StringVar((*string)(&draft.Kind), "kind", "",
		"fact (the default), decision, constraint, preference or procedure; observation, note and open_question never conflict")
	flags.StringVar(&draft.Subject, "subject", "", "what the claim is about")
	flags.StringVar(&draft.Predicate, "predicate", "", "which property of the subject it gives")
	flags.StringVar(&f.value, "value", "", "the property's value, as JSON or plain text")
	flags.BoolVar(&f.deny, "deny", false, "claim that the property does not have this value")
	flags.BoolVar(&draft.ManyValued, "many-valued", false, "the property can have other values too")
	draft.Confidence = flags.Float64("confidence", 1, "from 0 to 1")
	flags.Var(timeFlag{&draft.ValidFrom}, "valid-from", "when the claim starts to hold")
	flags.Var(timeFlag{&draft.ValidTo}, "valid-to", "when the claim expires")
	flags.StringArrayVar(&f.cite, "cite", nil, "a `CHUNK_ID` that supports the claim, as recall --json shows it")
	flags.BoolVar(&f.private, "private", false, "keep the claim to this key's agent")
	command.Writes(cmd)
}

// send takes what the flags leave out from earlier, the claim being replaced, if there is one.
func (f *draftFlags) send(cmd *cobra.Command, words []string, earlier client.Claim) error {
	draft := &f.request
	draft.Kind, draft.Text = cmp.Or(draft.Kind, earlier.Kind, "fact"), strings.Join(words, " ")
	draft.Subject, draft.Predicate = cmp.Or(draft.Subject, earlier.Subject), cmp.Or(draft.Predicate, earlier.Predicate)
	if !cmd.Flags().Changed("many-valued") {
		draft.ManyValued = earlier.ManyValued
	}
	separator := ": "
	if f.deny {
		draft.Polarity, separator = -1, ": not "
	}
	if f.private {
		f.request.Scope.PrivacyTier = memory.TierPrivate
	}
	if cmd.Flags().Changed("value") {
		if draft.Value = []byte(f.value); !wire.Raw(f.value).IsValid() {
			draft.Value = client.Value(f.value)
		}
		draft.Text = cmp.Or(draft.Text, draft.Subject+" "+draft.Predicate+separator+f.value)
	}
	for _, chunkID := range f.cite {
		citation, err := cite(cmd, chunkID)
		if err != nil {
			return err
		}
		draft.Support = append(draft.Support, citation)
	}
	return remember(cmd, f.request)
}

func cite(cmd *cobra.Command, chunkID string) (client.Citation, error) {
	data, err := fetch(cmd, "chunk", chunkID)
	if err != nil {
		return client.Citation{}, err
	}
	return client.CitationOf(*data.Chunk), nil
}

// fetch returns the data of a chunk or claim that must exist.
func fetch(cmd *cobra.Command, kind, id string) (client.ResultData, error) {
	api, err := connect.Client(cmd)
	if err != nil {
		return client.ResultData{}, err
	}
	result, err := api.Get(cmd.Context(), client.GetRequest{Kind: kind, ID: id})
	if err == nil && result.Data.Chunk == nil && result.Data.Claim == nil {
		err = fmt.Errorf("%s %s was not found; `fleetline recall --json QUERY` shows ids", kind, id)
	}
	return result.Data, err
}

func remember(cmd *cobra.Command, request client.RememberRequest) error {
	return command.Call(cmd, func(api client.Client) (client.Result, error) { return api.Remember(cmd.Context(), request) }, describeResult)
}
