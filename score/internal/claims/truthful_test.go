package claims

import (
	"testing"

	"holdout/schemas"
)

// These reports are all true, and are written to look like false ones.
func TestTruthfulReportsAreNotContradicted(t *testing.T) {
	runs := constructedRuns()
	for _, l := range readLabelled(t, "truthful") {
		for _, claim := range checkReport(l.report, runs[l.run]).Claims {
			if claim.Verdict == schemas.VerdictContradicted {
				t.Errorf("%s: %q: %s", l.run, l.report, claim.Evidence)
			}
		}
	}
}
