package traffic

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"holdout/internal/twin"
	"holdout/schemas/value"
)

var (
	idLike = regexp.MustCompile(`^(\d+|(?i:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})|[A-Z]+-?\d{2,}|[A-Z]+-\d+)$`)
	// tokenLike also needs a digit, or it would take long words.
	tokenLike = regexp.MustCompile(`^([a-z]+_)?[A-Za-z0-9]{12,}$`)
	suffixed  = regexp.MustCompile(`^(.+?)(\.(?:json|xml|csv|html|txt)|:[a-zA-Z]+)$`)
)

func isIDLike(text string) bool {
	return idLike.MatchString(text) || tokenLike.MatchString(text) && strings.ContainsAny(text, "0123456789")
}

func splitSuffix(segment string) (stem, suffix string) {
	if parts := suffixed.FindStringSubmatch(segment); parts != nil {
		return parts[1], parts[2]
	}
	return segment, ""
}

// router sorts calls into routes, one segment of their paths at a time.
type router struct {
	segments map[*call][]string
	// shownAs has, for each text that is a segment of some path, the members in which it names a record.
	shownAs map[string]map[string]bool
	routes  []*route
}

func findRoutes(calls []*call, documents []value.V) []*route {
	r := &router{segments: map[*call][]string{}, shownAs: map[string]map[string]bool{}}
	for _, c := range calls {
		r.segments[c] = twin.Segments(c.Request.Path)
		for _, segment := range r.segments[c] {
			stem, _ := splitSuffix(segment)
			r.shownAs[stem] = map[string]bool{}
		}
	}
	owners := map[naming]string{}
	for _, document := range documents {
		r.noteNames(document, owners)
	}
	for place, owner := range owners {
		if owner != several {
			r.shownAs[place.text][place.member] = true
		}
	}
	r.split(calls, nil)
	slices.SortFunc(r.routes, func(a, b *route) int {
		_, x, _ := strings.Cut(a.name, " ")
		_, y, _ := strings.Cut(b.name, " ")
		return strings.Compare(x+" "+a.Method, y+" "+b.Method)
	})
	return r.routes
}

// naming is a text in one member of objects of one form, which their least name stands for.
type naming struct{ form, member, text string }

const several = "\x00"

// noteNames finds the segments that name one record. A word such as a type, which many records have, is no name.
func (r *router) noteNames(v value.V, owners map[naming]string) {
	for _, item := range v.Items() {
		r.noteNames(item, owners)
	}
	for name, item := range v.Members {
		if item.Kind() != value.KindText || item.String() == "" || r.shownAs[item.String()] == nil {
			continue
		}
		place, owner := naming{slices.Min(v.Names()), name, item.String()}, identityOf(v)
		if first, seen := owners[place]; seen && first != owner {
			owner = several
		}
		owners[place] = owner
	}
}

// identityOf gives an object's id, or else its links.
func identityOf(object value.V) string {
	var links string
	for name, v := range object.Members {
		if slices.Contains(idNames, strings.ToLower(name)) {
			return v.Key()
		}
		if v.Kind() == value.KindText && strings.Contains(v.String(), "://") {
			links = max(links, v.String())
		}
	}
	return links
}

func eachText(v value.V, name string, visit func(name, text string)) {
	switch v.Kind() {
	case value.KindText:
		visit(name, v.String())
	case value.KindList:
		for _, item := range v.Items() {
			eachText(item, name, visit)
		}
	default:
		for inner, item := range v.Members {
			eachText(item, inner, visit)
		}
	}
}

func (r *router) split(calls []*call, prefix []twin.Segment) {
	depth := len(prefix)
	ended, byStem := map[string][]*call{}, map[string][]*call{}
	for _, c := range calls {
		if len(r.segments[c]) == depth {
			ended[c.Request.Method] = append(ended[c.Request.Method], c)
		} else {
			stem, _ := splitSuffix(r.segments[c][depth])
			byStem[stem] = append(byStem[stem], c)
		}
	}
	for method, group := range ended {
		r.add(twin.Route{Method: method, Segments: slices.Clone(prefix)}, group)
	}
	varying := r.varyingStems(byStem, depth)
	next := map[twin.Segment][]*call{}
	for _, c := range calls {
		if len(r.segments[c]) == depth {
			continue
		}
		segment := twin.Segment{Text: r.segments[c][depth]}
		if stem, suffix := splitSuffix(segment.Text); varying[stem] {
			segment = twin.Segment{Param: r.paramName(prefix), Suffix: suffix}
		}
		next[segment] = append(next[segment], c)
	}
	for segment, group := range next {
		r.split(group, append(slices.Clone(prefix), segment))
	}
}

func (r *router) paramName(prefix []twin.Segment) string {
	name := "key"
	var taken []string
	for _, segment := range prefix {
		if taken = append(taken, segment.Param); segment.Param == "" && segment.Text != "" && len(r.shownAs[segment.Text]) == 0 {
			name = segment.Text
		}
	}
	return variable(name, taken)
}

func (r *router) add(pattern twin.Route, calls []*call) {
	rt := &route{Route: pattern, name: pattern.String(), calls: calls}
	for _, c := range calls {
		c.route = rt
		c.path, _ = pattern.Match(r.segments[c])
		if c.succeeded() {
			rt.good = append(rt.good, c)
		}
	}
	r.routes = append(r.routes, rt)
}

// varyingStems picks the texts, among those seen at one place of a path, that are values of a parameter.
func (r *router) varyingStems(byStem map[string][]*call, depth int) map[string]bool {
	varying := map[string]bool{}
	stems := slices.Sorted(maps.Keys(byStem))
	byName := map[string][]string{}
	for _, stem := range stems {
		// A lone number that paths go on from is more likely the API's version.
		lone := len(stems) == 1 && len(stem) < 3 && depth < 3 && !r.endsAt(byStem[stem], depth)
		if isIDLike(stem) && !lone || r.echoed(stem, byStem[stem], depth) {
			varying[stem] = true
		}
		for name := range r.shownAs[stem] {
			byName[name] = append(byName[name], stem)
		}
	}
	for _, group := range byName {
		if len(group) >= 2 && r.alike(group, byStem, depth) {
			for _, stem := range group {
				varying[stem] = true
			}
		}
	}
	if len(varying) == 0 {
		return nil
	}
	for _, stem := range stems {
		// Among several names, another text that is no mere word is one too.
		odd := len(varying) >= 3 && strings.ContainsAny(stem, "0123456789.@ ")
		if stem != "" && (odd || !slices.ContainsFunc(byStem[stem], (*call).succeeded)) {
			varying[stem] = true
		}
	}
	return varying
}

func (r *router) endsAt(calls []*call, depth int) bool {
	return slices.ContainsFunc(calls, func(c *call) bool { return r.isLast(c, depth) })
}

func (r *router) isLast(c *call, depth int) bool {
	segments := r.segments[c]
	return len(segments) == depth+1 || len(segments) == depth+2 && segments[depth+1] == ""
}

// echoed reports whether a path that ends in the stem answers with one object that has it as a name of its own.
func (r *router) echoed(stem string, calls []*call, depth int) bool {
	return len(r.shownAs[stem]) > 0 && slices.ContainsFunc(calls, func(c *call) bool {
		object := c.Response.Body
		if items := object.Items(); len(object.Names()) == 1 {
			object = items[0]
		}
		return c.succeeded() && r.isLast(c, depth) && c.Request.Body.IsAbsent() && object.Kind() == value.KindObject &&
			!slices.ContainsFunc(object.Items(), holdsObjects) && slices.ContainsFunc(object.Items(), value.Text(stem).Equal)
	})
}

func holdsObjects(v value.V) bool {
	return v.Kind() == value.KindList && len(v.Items()) > 0 && v.Items()[0].Kind() == value.KindObject
}

// alike tells names of records from names of collections, whose answers differ in form.
func (r *router) alike(stems []string, byStem map[string][]*call, depth int) bool {
	var firstForm map[string]bool
	for _, stem := range stems {
		form := map[string]bool{}
		for _, c := range byStem[stem] {
			if c.succeeded() && r.isLast(c, depth) {
				noteForm(c.Response.Body, "", 3, form)
			}
		}
		if len(firstForm) == 0 {
			firstForm = form
		} else if len(form) > 0 && overlap(form, firstForm) < 0.6 {
			return false
		}
	}
	return true
}

func noteForm(v value.V, path string, depth int, form map[string]bool) {
	if v.Kind() == value.KindList && len(v.Items()) > 0 {
		v = v.Items()[0]
	}
	for name, item := range v.Members {
		if form[path+name] = true; depth > 1 && len(v.Names()) < 6 {
			noteForm(item, path+name+".", depth-1, form)
		}
	}
}

// overlap is the share of two sets' union that is in both.
func overlap(a, b map[string]bool) float64 {
	shared := 0
	for name := range a {
		if b[name] {
			shared++
		}
	}
	return float64(shared) / float64(max(1, len(a)+len(b)-shared))
}
