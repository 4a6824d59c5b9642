package suggest

import "testing"

func TestAdvice(t *testing.T) {
	known := []string{"id", "state", "instructions"}
	for word, want := range map[string]string{
		"STATE":       `did you mean "state"?`,
		"instrutcion": `did you mean "instructions"?`,
		"xy":          "choose from id, state, instructions",
	} {
		if got := Advice(word, known); got != want {
			t.Errorf("%s: got %s, want %s", word, got, want)
		}
	}
}
