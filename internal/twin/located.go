package twin

import (
	"net/url"
	"strings"

	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

// LocatedKey gives the last segment of an answer's Location, which tends to be the key of a new record.
func LocatedKey(response *schemas.Response) (value.V, bool) {
	address, err := url.Parse(response.Headers.Get("Location"))
	if err != nil {
		return value.Absent(), false
	}
	segments := Segments(strings.TrimRight(address.EscapedPath(), "/"))
	last := segments[len(segments)-1]
	return value.Text(last), last != ""
}

// locateCreated takes the real key of a record that the answer's body doesn't show from its Location, if that
// is of the form that keys have.
func (x *execution) locateCreated(op *operation, response *schemas.Response) {
	key, ok := LocatedKey(response)
	if !ok || len(op.Do) == 0 || op.Do[0].As == "" || op.Do[0].Create == "" {
		return
	}
	if _, shown := x.realKeys[op.Do[0].As]; shown {
		return
	}
	if e := x.schema.Entity(op.Do[0].Create); len(e.KeyFields) == 1 {
		if key, ok = table.Convert(key, e.KeyFields[0].Type); ok {
			x.realKeys = map[string]value.V{op.Do[0].As: key}
		}
	}
}
