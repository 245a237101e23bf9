package instance

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/model"
)

func modelDigestCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "model-digest DIR",
		Short:   "Print the digest of a model folder",
		Example: `  export FLEETLINE_MODEL_SHA256=$(fleetline model-digest "$FLEETLINE_MODEL_DIR")`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, arguments []string) error {
			digest, err := model.Digest(arguments[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), digest)
			return err
		},
	}
}
