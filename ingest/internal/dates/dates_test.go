package dates

import (
	"testing"
	"time"
)

func spell(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.RFC3339Nano) }

func TestSpellings(t *testing.T) {
	for want, texts := range map[string][]string{
		"2016-02-29T00:00:00Z": {"2016-02-29", "2016/2/29", "2016.02.29", "29/2/2016", "29.02.2016", "29-02-2016", "29/02/16", "29-Feb-16", "29 February 2016", "Feb 29, 2016", "29/2/2016 12:00 AM"},
		"2016-02-29T13:05:00Z": {
			"2016-02-29T13:05:00Z", "2016-02-29 13:05", "2016-02-29T14:05:00+01:00", "2016-02-29 08:05:00 -0500", "2016-02-29 18:35:00+05:30", "2016-02-29 13:05:00 UTC",
			"2016/02/29 13:05:00.000", "29/Feb/16 1:05 PM", "Mon, 29 Feb 2016 13:05:00 GMT", "February 29, 2016, 1:05\u202fpm", "29/Feb/2016:14:05:00 +0100",
		},
		"2016-02-29T13:05:00.123456Z": {"2016-02-29T13:05:00.123456789Z", "2016-02-29 13:05:00,123456"},
		"1969-04-03T00:00:00Z":        {"3/4/69"},
		"0001-01-01T00:00:00Z":        {"0001-01-01T00:00:00Z"},
	} {
		for _, text := range texts {
			date, ok := Parse(text)
			if micros, exists := date.Micros(DayFirst, time.UTC); !ok || !exists || spell(micros) != want {
				t.Errorf("%q: got %s (%v), want %s", text, spell(micros), ok, want)
			}
		}
	}
}

func TestNotDates(t *testing.T) {
	for _, text := range []string{
		"", "1.2.16", "10-12-14", "2016.1.2", "310/246-1501", "2015-02-29", "31/4/2016", "13/13/2016", "2016-02-29 24:00", "2016-02-29 13:5",
		"2016-02-29 13:05 CST", "2016-02-29-1", "March 2016", "Marketing 1 2016", "1/2/3456789", "0123-01-02", "2016-02-29 13:05 pm", "Monday",
	} {
		if _, ok := Parse(text); ok {
			t.Errorf("%q was read as a date", text)
		}
	}
}

func TestAmbiguity(t *testing.T) {
	for text, want := range map[string]bool{"03/04/2016": true, "4/4/2016": false, "13/4/2016": false, "2016/03/04": false, "3 Apr 2016": false} {
		if date, _ := Parse(text); date.Ambiguous() != want {
			t.Errorf("%q: ambiguous is not %v", text, want)
		}
	}
}

func TestFromNumber(t *testing.T) {
	for text, want := range map[string]string{
		"1456751100": "2016-02-29T13:05:00Z", "1456751100.25": "2016-02-29T13:05:00.25Z", "1456751100250": "2016-02-29T13:05:00.25Z",
		"1456751100250000000": "2016-02-29T13:05:00.25Z", "20160229": "2016-02-29T00:00:00Z", "20160229130500": "2016-02-29T13:05:00Z",
		"42429.54": "", "7": "", "-1456751100": "", "9999999999999999999": "",
	} {
		if micros, ok := FromNumber(text, time.UTC); ok != (want != "") || ok && spell(micros) != want {
			t.Errorf("%q: got %s (%v), want %q", text, spell(micros), ok, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("2016-02-29T14:05:00.5+01:00")
	f.Add("Mon, 29 Feb 2016 1:05 PM")
	f.Fuzz(func(t *testing.T, text string) {
		date, ok := Parse(text)
		micros, _ := date.Micros(DayFirst, time.UTC)
		if want, err := time.Parse(time.RFC3339Nano, text); ok && err == nil && micros != want.UnixMicro() {
			t.Errorf("%q: got %s", text, spell(micros))
		}
	})
}
