package main

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// adversarialCategory holds the questions that the conversation does not answer.
const adversarialCategory = 5

// citation also reads the ids that the data set misspells, such as D:11:26 and D30:05.
var citation = regexp.MustCompile(`D:?0*(\d+):0*(\d+)`)

type locomoSample struct {
	ID           string              `json:"sample_id"`
	Conversation map[string]wire.Raw `json:"conversation"`
	Questions    []struct {
		Question string   `json:"question"`
		Evidence []string `json:"evidence"`
		Category int      `json:"category"`
	} `json:"qa"`
}

type locomoTurn struct {
	ID      string `json:"dia_id"`
	Speaker string `json:"speaker"`
	Text    string `json:"text"`
}

// readLoCoMo makes each conversation a project, each sitting a source and each turn a chunk.
func readLoCoMo(folder fs.FS) (sets []collection, err error) {
	names, _ := fs.Glob(folder, "locomo*.json")
	if len(names) == 0 {
		return nil, errors.New("the data folder has no locomo*.json")
	}
	content, err := fs.ReadFile(folder, names[0])
	if err != nil {
		return nil, err
	}
	var samples []locomoSample
	if err := wire.Unmarshal(content, &samples); err != nil {
		return nil, fmt.Errorf("%s: %w", names[0], err)
	}
	for _, sample := range samples {
		set, err := sample.collection()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", names[0], err)
		}
		sets = append(sets, set)
	}
	return sets, nil
}

func (s locomoSample) collection() (collection, error) {
	set := collection{name: s.ID}
	positions := map[string]int{}
	for number := 1; number <= len(s.Conversation); number++ {
		sitting := fmt.Sprintf("session_%d", number)
		var turns []locomoTurn
		if raw := s.Conversation[sitting]; raw != nil {
			if err := wire.Unmarshal(raw, &turns); err != nil {
				return set, err
			}
		}
		var held time.Time
		if len(turns) > 0 {
			var err error
			if held, err = time.Parse(`"3:04 pm on 2 January, 2006"`, string(s.Conversation[sitting+"_date_time"])); err != nil {
				return set, fmt.Errorf("the time of %s: %w", sitting, err)
			}
		}
		for i, turn := range turns {
			positions[turn.ID] = len(set.records)
			set.records = append(set.records, chunk.Record{
				SourceID: sitting, ChunkIndex: uint32(i), Text: turn.Speaker + ": " + turn.Text, Metadata: chunk.Metadata{Time: &held},
			})
		}
	}
	for _, asked := range s.Questions {
		relevant := map[int]bool{}
		for _, cited := range citation.FindAllStringSubmatch(strings.Join(asked.Evidence, " "), -1) {
			if position, ok := positions["D"+cited[1]+":"+cited[2]]; ok {
				relevant[position] = true
			}
		}
		if len(relevant) > 0 && asked.Category != adversarialCategory {
			set.questions = append(set.questions, question{asked.Question, relevant})
		}
	}
	return set, nil
}
