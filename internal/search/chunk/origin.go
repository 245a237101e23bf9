package chunk

import "time"

// Origin is what a synced file records of where it came from, in the extra of each of its chunks.
// A later sync reads it to tell whether its own version of the file is the newer one.
// The first release recorded only Revision and Modified.
type Origin struct {
	Folder   string    `json:"source_folder,omitempty" doc:"A hash of the host and the folder that it was synced from."`
	Revision string    `json:"source_revision,omitempty" doc:"The commit that was checked out."`
	Branch   string    `json:"source_branch,omitempty"`
	Time     time.Time `json:"source_time,omitzero" doc:"When the commit was made or, with no commit, when the file was saved."`
	Pushed   bool      `json:"source_pushed,omitzero" doc:"The commit was on the remote's default branch."`
	Modified bool      `json:"source_modified,omitzero" doc:"The file was not as the commit has it."`
	Named    bool      `json:"source_named,omitzero" doc:"The file is generated, and was taken because it was named."`
}
