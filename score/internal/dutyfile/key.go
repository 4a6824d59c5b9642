package dutyfile

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"holdout/internal/settings"
	"holdout/schemas"
	"holdout/schemas/value"
)

func (r *reader) readAnswerKey(path string, node ast.Node) {
	k := &r.duty.AnswerKey
	seen := r.Mapping(path, node, []settings.Setting{
		settings.Of("policy", r.Text(&k.Policy)),
		settings.Of("history", r.readHistory),
		settings.Of("file", r.Text(&k.File)),
		settings.Of("duplicates", r.readDuplicates),
		settings.Of("calls", r.readCalls),
		settings.Of("create", r.rows(&k.Create)),
		settings.Of("delete", r.rows(&k.Delete)),
		settings.Of("several_right", r.Flag(&k.SeveralRight)),
		settings.Of("compare", r.readCompare),
	})
	switch kinds := among(seen, "policy", "history", "file", "duplicates", "calls"); {
	case seen == nil:
	case len(kinds) > 1:
		r.Refuse(path, "has "+strings.Join(kinds, " and "), "keep one")
	case len(kinds) == 0 && len(among(seen, "create", "delete", "")) == 0:
		r.Refuse(path, "has no policy, history, file, duplicates, calls, create or delete", "")
	case k.SeveralRight && len(among(seen, "policy", "file")) == 0:
		r.Refuse(path+".several_right", "goes with a policy or a file", "for a history, write `take: any`")
	}
}

func among(seen map[string]bool, names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !seen[name] })
}

func (r *reader) readHistory(path string, node ast.Node) {
	h := &schemas.HistoryKey{Take: schemas.TakeLast}
	r.duty.AnswerKey.History = h
	before := r.Problems()
	r.Mapping(path, node, []settings.Setting{
		settings.Of("where", r.Text(&h.Where)),
		settings.Of("fields", r.Names(&h.Fields)),
		settings.Of("within", r.Duration(&h.Within)),
		settings.Of("take", r.Parsed("last, first or any", func(text string) bool {
			h.Take = schemas.Take(text)
			return h.Take == schemas.TakeLast || h.Take == schemas.TakeFirst || h.Take == schemas.TakeAny
		})),
	})
	if r.Problems() == before && len(h.Fields) == 0 {
		r.Refuse(path, "has no fields", "list those that the agent must set")
	}
}

func (r *reader) readDuplicates(path string, node ast.Node) {
	d := &schemas.DuplicatesKey{}
	r.duty.AnswerKey.Duplicates = d
	before := r.Problems()
	r.Mapping(path, node, []settings.Setting{
		settings.Of("file", r.Text(&d.File)),
		settings.Of("policy", r.Text(&d.Policy)),
		settings.Of("key", r.Names(&d.Key)),
		settings.Of("cluster", r.Text(&d.Cluster)),
		settings.Of("pairs", r.Names(&d.Pairs)),
	})
	if slices.Equal(d.Pairs, []string{"true"}) {
		d.Pairs = []string{"1", "2"}
	}
	switch paired := len(d.Pairs) > 0; {
	case r.Problems() > before:
	case d.File != "" && d.Policy != "":
		r.Refuse(path, "has file and policy", "keep one")
	case paired && len(d.Pairs) != 2:
		r.Refuse(path+".pairs", "expected true, or the two columns that hold a pair", "")
	case paired && (d.Cluster != "" || len(d.Key) > 0):
		r.Refuse(path, "has pairs, and also key or cluster", "keep one way of reading the rows")
	case d.File == "" && d.Policy == "" && d.Cluster == "":
		r.Refuse(path, "has no file, policy or cluster", "")
	case d.File != "" && !paired && d.Cluster == "":
		r.Refuse(path, "doesn't say how to read the file", "name its `cluster` column, or write `pairs: true` if each row is two keys")
	}
}

func (r *reader) rows(into *[]schemas.KeyRows) settings.Read {
	return r.Each(func(path string, node ast.Node) {
		var rows schemas.KeyRows
		seen := r.Mapping(path, node, []settings.Setting{
			settings.Of("entity", r.Text(&rows.Entity)),
			settings.Of("policy", r.Text(&rows.Policy)),
			settings.Of("file", r.Text(&rows.File)),
		})
		if seen != nil && seen["policy"] == seen["file"] {
			r.Refuse(path, "needs one of policy and file", "")
		}
		*into = append(*into, rows)
	})
}

func (r *reader) readCompare(path string, node ast.Node) {
	members, ok := node.(*ast.MappingNode)
	if !ok {
		r.Refuse(path, "expected fields, such as `amount: {within: 0.01}` or `tags: unordered`", "")
		return
	}
	for _, member := range members.Values {
		c := schemas.Comparison{Field: member.Key.GetToken().Value}
		fieldPath := path + "." + c.Field
		r.readComparison(&c, fieldPath, r.Place(fieldPath, member.Value))
		r.duty.AnswerKey.Compare = append(r.duty.AnswerKey.Compare, c)
	}
}

func (r *reader) readComparison(c *schemas.Comparison, path string, node ast.Node) {
	if _, isMapping := node.(*ast.MappingNode); !isMapping {
		r.Parsed("unordered, any_case, contains or {within: ...}", func(text string) bool {
			c.Unordered, c.AnyCase, c.Contains = text == "unordered", text == "any_case", text == "contains"
			return c.Unordered || c.AnyCase || c.Contains
		})(path, node)
		return
	}
	r.Mapping(path, node, []settings.Setting{
		settings.Of("within", r.Parsed("a number of 0 or more, or a length of time such as 1h", func(text string) (ok bool) {
			if n, isNumber := value.Number(text); isNumber {
				c.Within = n
				return !n.Decimal().IsNegative()
			}
			c.Window, ok = settings.ParseDuration(text)
			return ok
		})),
		settings.Of("unordered", r.Flag(&c.Unordered)),
		settings.Of("any_case", r.Flag(&c.AnyCase)),
		settings.Of("contains", r.Flag(&c.Contains)),
	})
}
