package twin

import (
	"holdout/schemas"
	"holdout/schemas/value"
)

// Rehost puts an origin in place of the recorded system's in a body that the copy did not make itself.
func Rehost(model *schemas.Model, body value.V, origin string) value.V {
	return replaceOrigins(body, model.Origins, origin)
}
