package agents

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/cli/repository"
)

func initCommand() *cobra.Command {
	var clients []string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set this repository up for agents",
		Long: `Set this repository up for agents: give it a project of its own, add Fleetline
and a session-start hook to each client's settings, and ingest its files.

It shows what it will write, and writes only inside the repository. The files hold
no key and no path, so commit them. It is safe to run again.`,
		Example: "  fleetline init\n  fleetline init --yes --client claude-code,codex",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return setUp(cmd, clients) },
	}
	cmd.Flags().StringSliceVar(&clients, "client", repository.Clients(), "the clients to set up")
	input.AddYesFlag(cmd)
	return cmd
}

func setUp(cmd *cobra.Command, clients []string) error {
	repo, err := repositoryToSetUp(cmd)
	if err != nil {
		return err
	}
	files, err := repository.Plan(repo, clients)
	if err != nil {
		return fmt.Errorf("%w; nothing was written. Mend the file, or name only other clients with --client", err)
	}
	// With --json, standard output is left to the ingest's summary.
	out := cmd.OutOrStdout()
	if output.WantsJSON(cmd) {
		out = cmd.ErrOrStderr()
	}
	var plan strings.Builder
	describePlan(&plan, repo, files)
	fmt.Fprint(out, output.Printable(plan.String()))
	output.Notes(cmd, setupNotes(cmd))
	if err := input.Confirm(cmd, "Go ahead? [y/N]", "y", "yes"); err != nil {
		return err
	}
	if err := repository.Write(repo, files); err != nil {
		return err
	}
	if err := ingestRepository(cmd, repo); err != nil {
		return fmt.Errorf("the files are written, but the ingest failed: %w", err)
	}
	fmt.Fprintln(out, "Ready. Commit the files, and start your client again; it will ask you to trust the server and the hook.")
	return nil
}

func repositoryToSetUp(cmd *cobra.Command) (repository.Repository, error) {
	here, err := os.Getwd()
	if err != nil {
		return repository.Repository{}, err
	}
	repo, err := repository.Find(cmd.Context(), here)
	if err != nil {
		return repo, err
	}
	// In the home folder the same files are a user's settings for every repository.
	home, _ := os.UserHomeDir()
	if home, _ = filepath.EvalSymlinks(home); repo.Root == home || repo.Root == filepath.Dir(repo.Root) {
		return repo, fmt.Errorf("%s is your home or the root folder; run this in a repository, which `git init` makes", repo.Root)
	}
	if cmd.Flags().Changed(connect.ProjectFlag) {
		return repo, errors.New("init names the project itself; to share another repository's, copy its " + repository.ProjectFile + " here first")
	}
	repo.Project = cmp.Or(repo.Project, repository.NewProject(repo.Root))
	return repo, nil
}

func describePlan(w io.Writer, repo repository.Repository, files []repository.File) {
	fmt.Fprintf(w, "Repository %s, project %s\n", repo.Root, repo.Project)
	for _, file := range files {
		verb := "Add to"
		switch {
		case !file.Changes():
			verb = "Keep"
		case file.Before == "":
			verb = "Create"
		}
		fmt.Fprintf(w, "\n%s %s (%s)\n", verb, file.Path, strings.Join(file.Purposes, ", "))
		if file.HasOwnEntry() {
			fmt.Fprintln(w, "  It has its own entry for Fleetline, which stays. Remove that to have it written afresh.")
		}
		for _, line := range changedLines(file.Before, file.After) {
			fmt.Fprintln(w, "  "+strings.TrimRight(line, "\r\n"))
		}
	}
	fmt.Fprintln(w, "\nThen ingest the repository's files.")
}

// changedLines returns the lines of after from the first that differs to the last.
func changedLines(before, after string) []string {
	old, lines := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	for len(old) > 0 && len(lines) > 0 && old[0] == lines[0] {
		old, lines = old[1:], lines[1:]
	}
	for len(old) > 0 && len(lines) > 0 && old[len(old)-1] == lines[len(lines)-1] {
		old, lines = old[:len(old)-1], lines[:len(lines)-1]
	}
	return lines
}

func setupNotes(cmd *cobra.Command) (notes []string) {
	if connect.HasKey(cmd) {
		notes = append(notes, "you have given a key, so the ingest goes to its project, as will the work of every client that has it")
	}
	if _, err := exec.LookPath("fleetline"); err != nil {
		notes = append(notes, "clients will look for fleetline on the PATH, where it is not yet")
	}
	if command.String(cmd, "data-dir") != "" {
		notes = append(notes, "the files hold no path, so give clients this data directory in FLEETLINE_DATA_DIR")
	}
	return notes
}

// ingestRepository runs `fleetline ingest`, so that a later one finds the same files under the same names.
func ingestRepository(cmd *cobra.Command, repo repository.Repository) error {
	ingest, _, err := cmd.Root().Find([]string{"ingest"})
	if err != nil {
		return err
	}
	// This gives it the global flags, with their values.
	if err := ingest.ParseFlags(nil); err != nil {
		return err
	}
	ingest.SetContext(cmd.Context())
	return ingest.RunE(ingest, []string{repo.Root})
}
