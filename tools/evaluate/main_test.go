package main

import (
	"math"
	"testing"
	"testing/fstest"

	"github.com/fleetline/fleetline/model"
)

func TestMeasures(t *testing.T) {
	found, relevant := []int{7, 1, 2}, map[int]bool{7: true, 2: true, 9: true}
	if got := recall(found, relevant); math.Abs(got-2.0/3) > 1e-9 {
		t.Errorf("recall is %v", got)
	}
	if got, want := nDCG(found, relevant), 1.5/(1.5+1/math.Log2(3)); math.Abs(got-want) > 1e-9 {
		t.Errorf("nDCG is %v, want %v", got, want)
	}
}

func TestJudgmentsPointAtTheRightChunks(t *testing.T) {
	folder := fstest.MapFS{
		"cranfield/cran.all.1400": {Data: []byte(".I 1\n.T\nx\n.W\nrotor noise\n.I 2\n.W\nwing\nflutter\n")},
		"cranfield/cran.qry":      {Data: []byte(".I 004\n.W\nwhat is flutter\n")},
		"cranfield/cranqrel":      {Data: []byte("1 2 3\n1 1 -1\n")},
		"locomo10.json": {Data: []byte(`[{"conversation": {"speaker_a": "A", 
			"session_1_date_time": "1:56 pm on 8 May, 2023", "session_2_date_time": "9:00 am on 25 May, 2023",
			"session_1": [{"dia_id": "D1:1", "speaker": "A", "text": "hello"}],
			"session_2": [{"dia_id": "D2:1", "speaker": "B", "text": "I sail"}]},
			"qa": [{"question": "who sails?", "evidence": ["D:2:01"], "category": 1},
			       {"question": "who flies?", "evidence": ["D1:1"], "category": 5}]}]`)},
	}
	cranfield, err := readCranfield(folder)
	if err != nil {
		t.Fatal(err)
	}
	conversations, err := readLoCoMo(folder)
	if err != nil {
		t.Fatal(err)
	}
	for _, set := range append(conversations, cranfield) {
		if got, err := (models{embedder: model.NewHashEmbedder()}).evaluate(t.Context(), set, nDCG); err != nil || len(got) != 1 || got[0][0] != 1 {
			t.Errorf("%+v scores %+v", set, got)
		}
	}
}
