package traffic

import (
	"testing"

	"holdout/schemas/value"
)

func TestSharingChangesNoSpelling(t *testing.T) {
	p := newPool()
	for _, text := range []string{
		`{"a":1,"b":[{},[],null]}`, `{"b":[{},[],null],"a":1}`, `{"a":1.0,"b":[{},[],null]}`, `{"a":"1","b":[[],{},null]}`,
		`[{"a":1},{"a":1},{"b":1},[1],{"a":{"a":1}}]`, `{}`, `[]`,
	} {
		first, _ := value.ParseJSON([]byte(text))
		second, _ := value.ParseJSON([]byte(text))
		if shared := p.share(first); shared.String() != text || p.share(second) != shared {
			t.Errorf("%s became %s, or is kept twice", text, shared)
		}
	}
}
