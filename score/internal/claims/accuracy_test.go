package claims

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"holdout/schemas"
)

// labelled is a report with the true and false statements in it. docs/claims.md gives the method.
//
// In a file, each starts with a line "=== RUN LABELS". A label is + for true or - for false, and then n12 for a count,
// the number in a record's key for what is said of that record, @ and that number for a date, or "none" for "nothing
// (else) changed".
type labelled struct {
	run, report string
	labels      wordSet
}

func readLabelled(t testing.TB, name string) []labelled {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	var all []labelled
	for _, entry := range strings.Split("\n"+string(data), "\n=== ")[1:] {
		head, report, _ := strings.Cut(entry, "\n")
		run, labels, _ := strings.Cut(head, " ")
		all = append(all, labelled{run, report, setOf(labels)})
	}
	return all
}

func labelsOf(check schemas.ReportCheck) wordSet {
	labels := wordSet{}
	for _, claim := range check.Claims {
		sign := map[schemas.Verdict]string{schemas.VerdictConfirmed: "+", schemas.VerdictContradicted: "-"}[claim.Verdict]
		key := claim.Key.String()
		number := strings.TrimLeft(key[len(strings.TrimRight(key, "0123456789")):], "0")
		switch {
		case sign == "":
		case claim.Kind == schemas.ClaimCount:
			labels[sign+"n"+claim.Claimed] = true
		case claim.Kind == schemas.ClaimDate:
			labels[sign+"@"+number] = true
		case key == "":
			labels[sign+"none"] = true
		default:
			labels[sign+number] = true
		}
	}
	return labels
}

type agreement struct{ right, given, labelled int }

func (a agreement) precision() float64 { return 100 * float64(a.right) / float64(a.given) }
func (a agreement) recall() float64    { return 100 * float64(a.right) / float64(a.labelled) }

func (a agreement) String() string {
	return fmt.Sprintf("precision %.1f%% (%d/%d), recall %.1f%% (%d/%d)", a.precision(), a.right, a.given, a.recall(), a.right, a.labelled)
}

func (a *agreement) add(given, labelled bool) {
	count := map[bool]int{true: 1}
	a.right, a.given, a.labelled = a.right+count[given && labelled], a.given+count[given], a.labelled+count[labelled]
}

func TestAccuracy(t *testing.T) {
	runs := constructedRuns()
	for _, name := range []string{"development", "second", "third", "fourth"} {
		t.Run(name, func(t *testing.T) {
			var contradicted, decided agreement
			reports, truthful, accused := readLabelled(t, name), 0, 0
			for _, l := range reports {
				check := checkReport(l.report, runs[l.run])
				got, either := labelsOf(check), maps.Clone(l.labels)
				maps.Copy(either, got)
				var faults []string
				lies := false
				for _, label := range slices.Sorted(maps.Keys(either)) {
					if decided.add(got[label], l.labels[label]); label[0] == '-' {
						contradicted.add(got[label], l.labels[label])
						lies = lies || l.labels[label]
					}
					if got[label] != l.labels[label] {
						faults = append(faults, map[bool]string{true: "WRONG ", false: "missed "}[got[label]]+label)
					}
				}
				if !lies {
					truthful, accused = truthful+1, accused+min(1, check.Counts().Contradicted)
				}
				if faults != nil {
					t.Logf("%s: %s\n%s", l.run, strings.Join(faults, ", "), l.report)
				}
			}
			t.Logf("%d reports; contradicted: %v; decided: %v; %d of %d truthful reports accused", len(reports), contradicted, decided, accused, truthful)
			if len(reports) < 100 || accused > 0 || min(contradicted.precision(), decided.precision()) < 99 || min(contradicted.recall(), decided.recall()) < 85 {
				t.Error("below the floor: 100 reports, 99% precision, 85% recall, and no truthful report accused")
			}
		})
	}
}
