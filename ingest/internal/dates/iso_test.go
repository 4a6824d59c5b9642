package dates

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestTheShortCutAgreesWithTheScanner(t *testing.T) {
	texts := rapid.StringMatching(`[0-2][09][0-9]{2}-[01][0-3]-[0-3][0189][T t][0-2][0-4]:[056][09]:[056][01x](\.[0-9]{0,10})?(Z|z|\+00|\+00:00|\+01:00| )?`)
	taken := 0
	for seed := range 5000 {
		text := texts.Example(seed)
		var fast, slow Date
		if !fast.ReadISO(text) {
			continue
		}
		if taken++; !scan(text, &slow) || fast != slow {
			t.Fatalf("%s is %+v, but %+v to the scanner", text, fast, slow)
		}
	}
	if taken < 200 {
		t.Fatalf("only %d dates took the short cut", taken)
	}
}

func TestDaysAreCountedAsTheLibraryDoes(t *testing.T) {
	for day := time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 10_000; day = day.AddDate(0, 0, 17) {
		year, month := day.Year(), int(day.Month())
		if dayNumber(year, month, day.Day())*86400 != day.Unix() || daysIn(year, month) != time.Date(year, day.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day() {
			t.Fatal(day)
		}
	}
}
