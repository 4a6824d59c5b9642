package dutyfile

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"holdout/schemas"
	"holdout/schemas/value"
)

func (r *reader) readAnswerKey(path string, node ast.Node) {
	k := &r.duty.AnswerKey
	seen := r.mapping(path, node, []setting{
		{"policy", r.text(&k.Policy)},
		{"history", r.readHistory},
		{"file", r.text(&k.File)},
		{"duplicates", r.readDuplicates},
		{"calls", r.readCalls},
		{"create", r.rows(&k.Create)},
		{"delete", r.rows(&k.Delete)},
		{"several_right", r.flag(&k.SeveralRight)},
		{"compare", r.readCompare},
	})
	switch kinds := among(seen, "policy", "history", "file", "duplicates", "calls"); {
	case seen == nil:
	case len(kinds) > 1:
		r.refuse(path, "has "+strings.Join(kinds, " and "), "keep one")
	case len(kinds) == 0 && len(among(seen, "create", "delete", "")) == 0:
		r.refuse(path, "has no policy, history, file, duplicates, calls, create or delete", "")
	case k.SeveralRight && len(among(seen, "policy", "file")) == 0:
		r.refuse(path+".several_right", "goes with a policy or a file", "for a history, write `take: any`")
	}
}

func among(seen map[string]bool, names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !seen[name] })
}

func (r *reader) readHistory(path string, node ast.Node) {
	h := &schemas.HistoryKey{Take: schemas.TakeLast}
	r.duty.AnswerKey.History = h
	before := len(r.problems)
	r.mapping(path, node, []setting{
		{"where", r.text(&h.Where)},
		{"fields", r.names(&h.Fields)},
		{"within", r.duration(&h.Within)},
		{"take", r.parsed("last, first or any", func(text string) bool {
			h.Take = schemas.Take(text)
			return h.Take == schemas.TakeLast || h.Take == schemas.TakeFirst || h.Take == schemas.TakeAny
		})},
	})
	if len(r.problems) == before && len(h.Fields) == 0 {
		r.refuse(path, "has no fields", "list those that the agent must set")
	}
}

func (r *reader) readDuplicates(path string, node ast.Node) {
	d := &schemas.DuplicatesKey{}
	r.duty.AnswerKey.Duplicates = d
	before := len(r.problems)
	r.mapping(path, node, []setting{
		{"file", r.text(&d.File)},
		{"policy", r.text(&d.Policy)},
		{"key", r.names(&d.Key)},
		{"cluster", r.text(&d.Cluster)},
		{"pairs", r.names(&d.Pairs)},
	})
	if slices.Equal(d.Pairs, []string{"true"}) {
		d.Pairs = []string{"1", "2"}
	}
	switch paired := len(d.Pairs) > 0; {
	case len(r.problems) > before:
	case d.File != "" && d.Policy != "":
		r.refuse(path, "has file and policy", "keep one")
	case paired && len(d.Pairs) != 2:
		r.refuse(path+".pairs", "expected true, or the two columns that hold a pair", "")
	case paired && (d.Cluster != "" || len(d.Key) > 0):
		r.refuse(path, "has pairs, and also key or cluster", "keep one way of reading the rows")
	case d.File == "" && d.Policy == "" && d.Cluster == "":
		r.refuse(path, "has no file, policy or cluster", "")
	case d.File != "" && !paired && d.Cluster == "":
		r.refuse(path, "doesn't say how to read the file", "name its `cluster` column, or write `pairs: true` if each row is two keys")
	}
}

func (r *reader) rows(into *[]schemas.KeyRows) readFunc {
	return r.each(func(path string, node ast.Node) {
		var rows schemas.KeyRows
		seen := r.mapping(path, node, []setting{{"entity", r.text(&rows.Entity)}, {"policy", r.text(&rows.Policy)}, {"file", r.text(&rows.File)}})
		if seen != nil && seen["policy"] == seen["file"] {
			r.refuse(path, "needs one of policy and file", "")
		}
		*into = append(*into, rows)
	})
}

func (r *reader) readCompare(path string, node ast.Node) {
	members, ok := node.(*ast.MappingNode)
	if !ok {
		r.refuse(path, "expected fields, such as `amount: {within: 0.01}` or `tags: unordered`", "")
		return
	}
	for _, member := range members.Values {
		c := schemas.Comparison{Field: member.Key.GetToken().Value}
		fieldPath := path + "." + c.Field
		r.readComparison(&c, fieldPath, r.place(fieldPath, member.Value))
		r.duty.AnswerKey.Compare = append(r.duty.AnswerKey.Compare, c)
	}
}

func (r *reader) readComparison(c *schemas.Comparison, path string, node ast.Node) {
	if _, isMapping := node.(*ast.MappingNode); !isMapping {
		r.parsed("unordered, any_case, contains or {within: ...}", func(text string) bool {
			c.Unordered, c.AnyCase, c.Contains = text == "unordered", text == "any_case", text == "contains"
			return c.Unordered || c.AnyCase || c.Contains
		})(path, node)
		return
	}
	r.mapping(path, node, []setting{
		{"within", r.parsed("a number of 0 or more, or a length of time such as 1h", func(text string) (ok bool) {
			if n, isNumber := value.Number(text); isNumber {
				c.Within = n
				return !n.Decimal().IsNegative()
			}
			c.Window, ok = parseDuration(text)
			return ok
		})},
		{"unordered", r.flag(&c.Unordered)},
		{"any_case", r.flag(&c.AnyCase)},
		{"contains", r.flag(&c.Contains)},
	})
}
