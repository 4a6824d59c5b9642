package runner

import (
	"fmt"
	"strings"
	"testing"

	"holdout/schemas"
)

func TestADutyMustNameOneOfSeveralCallers(t *testing.T) {
	callers := []schemas.Caller{{Name: "support"}, {Name: "admin"}}
	for _, c := range []struct {
		known       int
		named, want string
	}{
		{0, "", "nobody"},
		{0, "admin", "leave it out"},
		{1, "", "works as support"},
		{2, "admin", "works as admin"},
		{2, "", "with `caller`; choose from support, admin"},
		{2, "supp0rt", `did you mean "support"?`},
	} {
		caller, err := callerOf(&schemas.Duty{Caller: c.named}, &schemas.Model{Callers: callers[:c.known]})
		got := "nobody"
		if err != nil {
			got = err.Error()
		} else if caller != nil {
			got = fmt.Sprint("works as ", caller.Name)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
