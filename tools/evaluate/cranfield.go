package main

import (
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/fleetline/fleetline/internal/search/chunk"
)

var cranfieldHeading = regexp.MustCompile(`(?m)^\.I \d+\s*$`)

// readCranfield makes each abstract one chunk. Judgments number abstracts and questions by position.
func readCranfield(folder fs.FS) (set collection, err error) {
	abstracts, err := readCranfieldTexts(folder, "cranfield/cran.all.1400")
	if err != nil {
		return set, err
	}
	questions, err := readCranfieldTexts(folder, "cranfield/cran.qry")
	if err != nil {
		return set, err
	}
	judgments, err := fs.ReadFile(folder, "cranfield/cranqrel")
	if err != nil {
		return set, err
	}
	for i, text := range abstracts {
		set.records = append(set.records, chunk.Record{SourceID: strconv.Itoa(i + 1), Text: text})
	}
	for _, text := range questions {
		set.questions = append(set.questions, question{text, map[int]bool{}})
	}
	for line := range strings.Lines(strings.TrimSpace(string(judgments))) {
		var asked, abstract, grade int
		if _, err := fmt.Sscan(line, &asked, &abstract, &grade); err != nil || asked < 1 || asked > len(questions) {
			return set, fmt.Errorf("cranqrel: %q is not a question, an abstract and a grade", line)
		}
		if grade > 0 {
			set.questions[asked-1].relevant[abstract-1] = true
		}
	}
	return set, nil
}

func readCranfieldTexts(folder fs.FS, name string) (texts []string, err error) {
	content, err := fs.ReadFile(folder, name)
	for _, record := range cranfieldHeading.Split(string(content), -1)[1:] {
		_, text, _ := strings.Cut(record, ".W")
		texts = append(texts, strings.Join(strings.Fields(text), " "))
	}
	return texts, err
}
