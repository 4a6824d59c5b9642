package calls

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// allowance is a field that was not held to equality, and how.
type allowance struct{ field, how string }

const (
	howIgnored = "header, ignored"
	howClock   = "time stamped by the copy, up to 3 s off"
	howSecret  = "redacted secret, any value of its kind"
	howRandom  = "drawn at random, any value of its kind"
	howCursor  = "link with a cursor of the copy's own"
	howNoise   = "amount with floating-point noise, compared to the cent"
	howID      = "holds an id that no client could foresee"
)

// difference is the first place at which two answers part. Its cause is shared by calls that fail alike.
type difference struct{ cause, detail string }

var index = regexp.MustCompile(`\[\d+\]`)

func differ(path, what, format string, args ...any) *difference {
	return &difference{index.ReplaceAllString(path, "[]") + " " + what, path + ": " + fmt.Sprintf(format, args...)}
}

func unequal(path string, want, got value.V) *difference {
	return differ(path, "differs", "want %.80s, got %.80s", want.AppendJSON(nil), got.AppendJSON(nil))
}

// comparison is one recorded answer against the copy's.
type comparison struct {
	*ids
	route string
	now   int64
	// tool means that the call is of a tool.
	tool bool
	// cursor finds the cursor in a link, if the route's are opaque.
	cursor *regexp.Regexp
	// swaps have, by the path of its object, each record whose key the copy chose otherwise.
	swaps map[string]swap
	loose map[allowance]bool
}

func compare(known *ids, event *schemas.Event, got *schemas.Response) outcome {
	request, want := &event.Call.Request, &event.Call.Response
	if want.Status != got.Status {
		cause := fmt.Sprintf("status %d where the real one is %d", got.Status, want.Status)
		return outcome{wrong: &difference{cause, fmt.Sprintf("want %.80s, got %.80s", body(want), body(got))}}
	}
	c := &comparison{ids: known, now: clock(event).UnixMicro(), swaps: map[string]swap{}, loose: map[allowance]bool{}}
	c.route, _ = known.program.Match(request)
	c.cursor, c.tool = known.opaque[c.route], request.Method == schemas.MethodTool
	wantBody, gotBody := body(want), body(got)
	var wrong *difference
	if want.Status < http.StatusMultipleChoices {
		wrong = c.pair(request, wantBody, gotBody)
	}
	_, named := known.path(request.Method, request.Path)
	if inBody := c.values("$", "", wantBody, gotBody, named); inBody != nil {
		wrong = inBody
	}
	if inHeaders := c.headers(want, got); wrong == nil {
		wrong = inHeaders
	}
	return outcome{wrong: wrong, loose: c.loose}
}

func (c *comparison) sameButForCursor(name, want, got string) bool {
	if c.cursor == nil || !c.cursor.MatchString(want) || c.cursor.ReplaceAllString(want, "$1") != c.cursor.ReplaceAllString(got, "$1") {
		return false
	}
	c.loose[allowance{name, howCursor}] = true
	return true
}

// body gives an answer's body as a client would read it. Blank text is no body.
func body(r *schemas.Response) value.V {
	if r.Body.IsAbsent() {
		return r.Body
	}
	if r.Raw {
		if text := strings.TrimSpace(r.Body.String()); text != "" {
			return value.Text(text)
		}
		return value.Absent()
	}
	v, _ := value.ParseJSON(r.Body.AppendJSON(nil)) // times become text
	return v
}

// pair takes up the new ids that the copy shows where the real answer has its own.
func (c *comparison) pair(request *schemas.Request, want, got value.V) (wrong *difference) {
	if len(c.unforeseeable) == 0 {
		return nil
	}
	ours := map[string]twin.Sighting{}
	for _, record := range c.program.Sightings(request, got) {
		ours[record.Path] = record
	}
	for _, recorded := range c.program.Sightings(request, want) {
		shown, ok := ours[recorded.Path]
		if !ok || !c.unforeseeable[recorded.Entity] {
			continue
		}
		c.bind(recorded.Entity, recorded.Key, shown.Key)
		switch standIn, bound := c.find(idOf(recorded.Entity, recorded.Key)); {
		case bound && standIn.Key() == shown.Key.Key():
			c.swaps[recorded.Path] = swap{recorded.Key.String(), standIn.String()}
		case wrong == nil:
			wrong = differ(recorded.Path, "is another record", "the copy's %s doesn't stand for the real %s", shown.Key, recorded.Key)
		}
	}
	return wrong
}

// values compares the members of a name. Swaps are the short keys that may be spelled in them.
func (c *comparison) values(path, name string, want, got value.V, swaps []swap) *difference {
	switch {
	case want.Kind() != got.Kind():
		return unequal(path, want, got)
	case c.random[name] && name != "" && !c.foreseen[c.route][name]:
		c.loose[allowance{name, howRandom}] = true
	case want.Kind() == value.KindObject:
		return c.objects(path, want, got, swaps)
	case want.Kind() == value.KindList:
		if len(want.Items()) != len(got.Items()) {
			return differ(path, "has another length", "want %d items, got %d", len(want.Items()), len(got.Items()))
		}
		for i, item := range want.Items() {
			if wrong := c.values(path+"["+strconv.Itoa(i)+"]", name, item, got.Items()[i], swaps); wrong != nil {
				return wrong
			}
		}
	case !c.scalars(name, want, got, swaps) && !c.sameButForCursor(name, want.String(), got.String()):
		return unequal(path, want, got)
	}
	return nil
}

func (c *comparison) objects(path string, want, got value.V, swaps []swap) *difference {
	if own, ok := c.swaps[path]; ok && own.recorded != own.ours {
		swaps = append([]swap{own}, swaps...)
	}
	for name, item := range want.Members {
		if got.Get(name).IsAbsent() {
			return differ(path+"."+name, "is missing", "want %.80s", item.AppendJSON(nil))
		}
		if wrong := c.values(path+"."+name, name, item, got.Get(name), swaps); wrong != nil {
			return wrong
		}
	}
	for name, item := range got.Members {
		if want.Get(name).IsAbsent() {
			return differ(path+"."+name, "is extra", "got %.80s", item.AppendJSON(nil))
		}
	}
	return nil
}

func (c *comparison) scalars(name string, want, got value.V, swaps []swap) bool {
	var how string
	switch expected := c.value(name, want); {
	case expected.Equal(got) && want.Equal(got):
		return true
	case expected.Equal(got) || swapped(expected.String(), got.String(), swaps):
		how = howID
	case strings.HasPrefix(want.String(), schemas.SecretPrefix):
		how = howSecret
	case c.tool && lang.Denoise(want).Equal(lang.Denoise(got)):
		how = howNoise
	case c.nearlyOnTime(want, got, c.now):
		how = howClock
	default:
		return false
	}
	c.loose[allowance{cmp.Or(name, "the text"), how}] = true
	return true
}

// swapped reports whether got is want with nothing changed but keys, each for its stand-in.
func swapped(want, got string, swaps []swap) bool {
	for _, s := range swaps {
		if want == s.recorded && got == s.ours {
			return true
		}
	}
	if len(swaps) == 0 || digitRun.ReplaceAllString(want, "0") != digitRun.ReplaceAllString(got, "0") {
		return false
	}
	ours := digitRun.FindAllString(got, -1)
next:
	for i, number := range digitRun.FindAllString(want, -1) {
		for _, s := range swaps {
			if s == (swap{number, ours[i]}) {
				continue next
			}
		}
		if number != ours[i] {
			return false
		}
	}
	return true
}

func mediaType(r *schemas.Response) string {
	kind, _, _ := strings.Cut(r.Headers.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

func (c *comparison) headers(want, got *schemas.Response) (wrong *difference) {
	if kind := mediaType(want); kind != "" && !body(want).IsAbsent() && kind != mediaType(got) {
		wrong = unequal("header content-type", value.Text(kind), value.Text(mediaType(got)))
	}
	check := func(name string) {
		recorded, ours := want.Headers.Get(name), got.Headers.Get(name)
		if expected := c.links(recorded); expected != recorded && expected == ours {
			c.loose[allowance{name, howID}] = true
		} else if !c.scalars(name, value.Text(expected), value.Text(ours), nil) && !c.sameButForCursor(name, expected, ours) && wrong == nil {
			wrong = unequal("header "+name, value.Text(expected), value.Text(ours))
		}
	}
	for _, header := range want.Headers {
		if name := strings.ToLower(header.Name); c.compares(c.route, name) {
			check(name)
		} else if name != "content-type" {
			c.loose[allowance{name, howIgnored}] = true
		}
	}
	for _, header := range got.Headers {
		if name := strings.ToLower(header.Name); c.compares(c.route, name) {
			check(name)
		}
	}
	return wrong
}
