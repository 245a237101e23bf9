package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// explainMisuse makes cmd and all under it answer a wrong command line with the cause and the right form.
func explainMisuse(cmd *cobra.Command) {
	checkArgs := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := checkFlags(cmd); err != nil {
			return misuse(cmd, err)
		}
		if checkArgs != nil && checkArgs(cmd, args) != nil {
			return misuse(cmd, wrongArguments(cmd, args, checkArgs))
		}
		return nil
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return misuse(cmd, plainFlagError(err)) })
	for _, child := range cmd.Commands() {
		explainMisuse(child)
	}
}

func misuse(cmd *cobra.Command, cause error) error {
	if cmd.HasSubCommands() {
		return fmt.Errorf("%w\nSee `%s --help`", cause, cmd.CommandPath())
	}
	return fmt.Errorf("%w\nUsage: %s\nSee `%s --help` for examples", cause, cmd.UseLine(), cmd.CommandPath())
}

func wrongArguments(cmd *cobra.Command, args []string, check cobra.PositionalArgs) error {
	if cmd.HasSubCommands() {
		return unknownCommand(cmd, args[0])
	}
	for taken, extra := range slices.Backward(args) {
		switch {
		case check(cmd, args[:taken]) != nil:
		case extra == "true", extra == "false":
			return fmt.Errorf("%q is one argument too many; a switch takes its value as --FLAG=%s", extra, extra)
		default:
			return fmt.Errorf("%q is one argument too many", extra)
		}
	}
	return fmt.Errorf("%s needs more arguments", cmd.Name())
}

func unknownCommand(parent *cobra.Command, typed string) error {
	parent.SuggestionsMinimumDistance = 2
	if near := parent.SuggestionsFor(typed); len(near) > 0 {
		return fmt.Errorf("%s has no command %q; did you mean %s?", parent.Name(), typed, strings.Join(near, " or "))
	}
	return fmt.Errorf("%s has no command %q", parent.Name(), typed)
}

// checkFlags finds a required flag that is missing, and one that took the next flag for its value.
func checkFlags(cmd *cobra.Command) (err error) {
	var missing []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed && slices.Contains(flag.Annotations[cobra.BashCompOneRequiredFlag], "true") {
			missing = append(missing, "--"+flag.Name)
		}
		// A claim's value may well be the name of a flag.
		if next, dashed := strings.CutPrefix(flag.Value.String(), "--"); dashed && cmd.Flags().Lookup(next) != nil && flag.Name != "value" {
			err = fmt.Errorf("--%s needs a value, and is followed by the flag --%s", flag.Name, next)
		}
	})
	if err == nil && len(missing) > 0 {
		err = fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(missing, " and "))
	}
	return err
}

// plainFlagError replaces what Go's parsers say with what the flag takes.
func plainFlagError(err error) error {
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return err
	}
	takes, known := map[string]string{
		"bool": "true or false", "int": "a whole number", "int64": "a whole number", "int64Slice": "whole numbers",
		"float64": "a number with no unit, such as 12.5", "duration": "a duration such as 90s, 30m or 2h",
	}[invalid.GetFlag().Value.Type()]
	if !known {
		return fmt.Errorf("--%s is %q: %w", invalid.GetFlag().Name, invalid.GetValue(), invalid.Unwrap())
	}
	return fmt.Errorf("--%s is %q, and takes %s", invalid.GetFlag().Name, invalid.GetValue(), takes)
}
