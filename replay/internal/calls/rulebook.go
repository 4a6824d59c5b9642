package calls

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

// clockSlack is how far a time that the copy stamped may be from the real one.
const clockSlack = 3 * time.Second

var (
	pagingHeader = regexp.MustCompile(`^(link|location|content-range)$|(^|-)(total|count|pages?|offset|limit|cursor|next|prev|pagination)(-|$)`)
	quotaHeader  = regexp.MustCompile(`rate-?limit|quota`)
	digitRun     = regexp.MustCompile(`\d+`)
)

// rulebook is what the model says about how answers may differ.
type rulebook struct {
	program *twin.Program
	// unforeseeable has the entities whose keys are the copy's own choice.
	unforeseeable map[string]bool
	// random has the names of the members that hold what the system draws at random, and pointers
	// those that hold the bare key of an unforeseeable entity.
	random   map[string]bool
	pointers map[string]string
	// foreseen has, for each route, the names that are not random there.
	foreseen map[string]map[string]bool
	// computed has, for each route, the headers that come from an expression, in lower case.
	computed map[string][]string
	// opaque has, for each route whose cursors are the copy's own, the pattern of one in a link.
	opaque  map[string]*regexp.Regexp
	layouts []string
	tools   map[string]toolKind
	// stamps are the clock at each write, sorted.
	stamps []int64
}

func newRulebook(in Input) *rulebook {
	b := &rulebook{
		program: in.Program, unforeseeable: map[string]bool{}, random: map[string]bool{}, pointers: map[string]string{},
		foreseen: map[string]map[string]bool{},
		computed: map[string][]string{}, opaque: map[string]*regexp.Regexp{}, layouts: []string{http.TimeFormat}, tools: toolKinds(in.Model),
	}
	for _, e := range in.Model.Entities {
		if e.Unforeseeable {
			b.unforeseeable[e.Name] = true
		}
	}
	for _, view := range in.Model.Views {
		b.readTemplate("", &schemas.Template{Object: view.Object}, in.Model.Entity(view.Entity))
	}
	for i := range in.Model.Operations {
		b.readOperation(in.Model, &in.Model.Operations[i])
	}
	for _, event := range in.Events {
		if event.Call != nil && !b.isRead(&event.Call.Request) {
			b.stamps = append(b.stamps, clock(event).UnixMicro())
		}
	}
	slices.Sort(b.stamps)
	return b
}

func (b *rulebook) readOperation(model *schemas.Model, op *schemas.Operation) {
	b.foreseen[op.Route] = foreseenIn(model, op)
	if op.Answer.Body != nil {
		b.readTemplate("", op.Answer.Body, nil)
	}
	if op.List != nil && op.List.Paging.Opaque {
		b.opaque[op.Route] = regexp.MustCompile(`([?&]` + regexp.QuoteMeta(op.List.Paging.Cursor) + `=)[^&>]+`)
	}
	for _, header := range op.Answer.Headers {
		if _, err := strconv.Unquote(string(header.Value)); err != nil && header.Value != "uuid()" {
			b.computed[op.Route] = append(b.computed[op.Route], strings.ToLower(header.Name))
		}
	}
	for _, step := range op.Do {
		for _, set := range step.Set {
			path, sent := strings.CutPrefix(string(set.Value), "body.")
			for i := range model.Entities {
				if e := &model.Entities[i]; sent && (step.Create == "" || step.Create == e.Name) {
					b.notePointer(path[strings.LastIndex(path, ".")+1:], e.Field(set.Name))
				}
			}
		}
	}
}

func (b *rulebook) notePointer(name string, f *schemas.Field) {
	if f != nil && f.By == "" && b.unforeseeable[f.Ref] {
		b.pointers[name] = f.Ref
	}
}

// readTemplate takes a member's template, and the entity of its view if it is in one.
func (b *rulebook) readTemplate(name string, t *schemas.Template, e *schemas.Entity) {
	if strings.Contains(t.Format, "04") && !slices.Contains(b.layouts, t.Format) {
		b.layouts = append(b.layouts, t.Format)
	}
	if t.Value == "uuid()" {
		b.random[name] = true
	}
	if f := shownField(t, e); f != nil {
		b.random[name] = b.random[name] || isRandom(e, f)
		b.notePointer(name, f)
	}
	if t.Else != nil {
		b.readTemplate(name, t.Else, e)
	}
	for i := range t.Object {
		b.readTemplate(t.Object[i].Name, &t.Object[i].Template, e)
	}
	for i := range t.List {
		b.readTemplate(name, &t.List[i], e)
	}
}

func (b *rulebook) compares(route, header string) bool {
	return slices.Contains(b.computed[route], header) || pagingHeader.MatchString(header) && !quotaHeader.MatchString(header)
}

// instant reads a time from text, or from seconds or milliseconds since 1970.
func (b *rulebook) instant(v value.V) (micros int64, ok bool) {
	if n, whole := v.Int(); whole && n >= 1e9 && n < 1e13 {
		if n < 1e10 {
			n *= 1000
		}
		return n * 1000, true
	}
	if t, ok := value.ParseTime(v.String()); ok {
		return t.Micros(), true
	}
	for _, layout := range b.layouts {
		if t, err := time.Parse(layout, v.String()); err == nil {
			return t.UnixMicro(), true
		}
	}
	return 0, false
}

// nearlyOnTime reports whether got is the copy's clock at some write, and want nearly that time in the same format.
func (b *rulebook) nearlyOnTime(want, got value.V, now int64) bool {
	wanted, wantOK := b.instant(want)
	stamped, gotOK := b.instant(got)
	if !wantOK || !gotOK || want.Kind() != got.Kind() || digitRun.ReplaceAllString(want.String(), "0") != digitRun.ReplaceAllString(got.String(), "0") {
		return false
	}
	second := time.Second.Microseconds() // what a format may cut off
	next, _ := slices.BinarySearch(b.stamps, stamped-second)
	fromClock := next < len(b.stamps) && b.stamps[next] <= stamped+second || max(now-stamped, stamped-now) <= second
	return fromClock && max(wanted-stamped, stamped-wanted) <= clockSlack.Microseconds()
}
