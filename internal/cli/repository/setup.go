package repository

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A File is one that setting a repository up would write.
type File struct {
	Path string
	// Purposes say what Fleetline has in it.
	Purposes []string
	// Before is empty for a new file.
	Before string
	After  string
}

// Changes reports whether the file lacks something.
func (f File) Changes() bool { return f.Before != f.After }

// HasOwnEntry reports whether the file had a Fleetline entry that someone else wrote, which is left as it is.
func (f File) HasOwnEntry() bool {
	return f.Path != ProjectFile && len(anyProjectArgument.FindAllString(f.After, -1)) < len(f.Purposes)
}

var anyProjectArgument = regexp.MustCompile(projectArgument(`[a-z0-9-]+`))

// Plan works out the files that tie a repository to its project, and clients to both. It writes nothing.
func Plan(repository Repository, clients []string) ([]File, error) {
	edits := []edit{{ProjectFile, "the project's name", nameProject}}
	for _, client := range clients {
		if _, known := clientEdits[client]; !known {
			return nil, fmt.Errorf("%q is not a client that reads its settings from a repository; choose from %s, or see `fleetline mcp config`",
				client, strings.Join(Clients(), ", "))
		}
		edits = append(edits, clientEdits[client]...)
	}
	root, err := os.OpenRoot(repository.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var files []File
	for _, edit := range edits {
		i := slices.IndexFunc(files, func(f File) bool { return f.Path == edit.path })
		if i < 0 {
			text, err := read(root, edit.path)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", edit.path, err)
			}
			i, files = len(files), append(files, File{Path: edit.path, Before: text, After: text})
		}
		if slices.Contains(files[i].Purposes, edit.purpose) {
			continue
		}
		files[i].Purposes = append(files[i].Purposes, edit.purpose)
		if files[i].After, err = edit.applyKeepingForm(files[i].After, repository.Project); err != nil {
			return nil, fmt.Errorf("%s: %w", edit.path, err)
		}
	}
	return files, nil
}

func nameProject(text, project string) (string, error) {
	if text != "" {
		return text, nil // Find has read the project from it
	}
	return fmt.Sprintf("{\n  \"project\": %q\n}\n", project), nil
}

// applyKeepingForm keeps a file's byte order mark and line endings, and brings earlier entries up to date.
func (e edit) applyKeepingForm(text, project string) (string, error) {
	if e.path == ProjectFile {
		return e.apply(text, project)
	}
	if !utf8.ValidString(text) {
		return "", errors.New("it is not UTF-8")
	}
	text = anyProjectArgument.ReplaceAllLiteralString(text, projectArgument(project))
	body := strings.TrimPrefix(text, "\uFEFF")
	plain := strings.ReplaceAll(body, "\r\n", "\n")
	edited, err := e.apply(plain, project)
	if err != nil || edited == plain {
		return text, err
	}
	if plain != body {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	return strings.TrimSuffix(text, body) + edited, nil
}

// read returns "" for a file that does not exist. Through root, no link leads out of the repository.
func read(root *os.Root, path string) (string, error) {
	text, err := root.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

// Write saves what Plan returned, unless one of the files has changed since.
func Write(repository Repository, files []File) error {
	root, err := os.OpenRoot(repository.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !f.Changes() })
	for _, file := range files {
		if text, err := read(root, file.Path); err != nil || text != file.Before {
			return fmt.Errorf("%s has just changed, so nothing was written; run the command again", file.Path)
		}
	}
	for _, file := range files {
		if err := root.MkdirAll(filepath.Dir(file.Path), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(file.Path, []byte(file.After), 0o644); err != nil {
			return err
		}
	}
	return nil
}
