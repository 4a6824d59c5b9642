package infer

import (
	"bytes"
	"testing"
	"time"

	"holdout/internal/modelfile"
	"holdout/schemas"
	"holdout/schemas/value"
)

func counting(w *world, _ int) { w.add("moves", w.choose("team", 0.4, "a", "b", "c")) }

func TestHeldOutEventsDontShapeTheModel(t *testing.T) {
	w := generate(200, counting)
	want := w.infer(t, 0.25)
	if learned := want.Model.Learned; learned.Events != 900 || learned.HeldOut != 300 || want.Tables[0].Len() != 1200 {
		t.Fatalf("%+v, %d rows", learned, want.Tables[0].Len())
	}
	for _, event := range w.events {
		if event.Order().Compare(want.Model.Learned.Through) > 0 {
			event.Fields = event.Fields.With("moves", value.Int(w.Int64N(50))).With("team", value.Text("z"))
		}
	}
	if got := w.infer(t, 0.25); !bytes.Equal(modelfile.Encode(got.Model), modelfile.Encode(want.Model)) {
		t.Errorf("the model changed with the held-out rows:\n%s", modelfile.Encode(got.Model))
	}
}

func TestOrderOfArrivalDoesntMatter(t *testing.T) {
	w := generate(100, counting)
	want := w.infer(t, 0.25)
	w.Shuffle(len(w.events), func(i, j int) { w.events[i], w.events[j] = w.events[j], w.events[i] })
	if got := w.infer(t, 0.25); got.DataHash != want.DataHash || !bytes.Equal(modelfile.Encode(got.Model), modelfile.Encode(want.Model)) {
		t.Errorf("%s is not %s, or the model differs:\n%s", got.DataHash, want.DataHash, modelfile.Encode(got.Model))
	}
}

func TestExportsAreNotCountedAndLateOnesNotLearned(t *testing.T) {
	export := &schemas.Source{Number: 2, Kind: schemas.SourceExport, Entity: "item", Key: []string{"id"}}
	cut := generate(4, counting).infer(t, 0.25).Model.Learned.Through
	for name, test := range map[string]struct {
		at      int64
		learned bool
	}{"at the cut": {cut.Time, true}, "later": {cut.Time + time.Hour.Microseconds(), false}} {
		w := generate(4, counting)
		for i := range int64(50) {
			w.events = append(w.events, &schemas.Event{Source: export, Time: test.at, Position: i, Key: value.Int(i), Fields: value.Object(nil, nil)})
		}
		got := w.infer(t, 0.25, export).Model.Learned
		if learned := w.events[len(w.events)-1].Order().Compare(got.Through) <= 0; got.Events != 18 || got.HeldOut != 6 || learned != test.learned {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
