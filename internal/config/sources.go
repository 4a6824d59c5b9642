package config

import (
	"slices"
	"time"

	"github.com/goccy/go-yaml/ast"

	"holdout/internal/settings"
	"holdout/schemas"
)

// readSource reads a path, or settings that are named like the flags of `holdout ingest`.
func (r *reader) readSource(path string, node ast.Node) {
	var s Source
	defer func() { r.c.Sources = append(r.c.Sources, s) }()
	if node.Type() != ast.MappingType {
		r.paths(&s.Files)(path+".files", node)
		return
	}
	o := &s.Options
	seen := r.Mapping(path, node, []settings.Setting{
		set("files", r.paths(&s.Files)),
		set("as", r.Parsed("history, export or traffic", func(text string) bool {
			o.As = schemas.SourceKind(text)
			return slices.Contains([]schemas.SourceKind{schemas.SourceHistory, schemas.SourceExport, schemas.SourceTraffic}, o.As)
		})),
		set("entity", r.Text(&o.Entity)),
		set("key", r.Names(&o.Key)),
		set("time", r.Text(&o.Time)),
		set("actor", settings.Optional(&o.Actor, r.literal)),
		set("at", settings.Optional(&o.At, r.Moment)),
		set("full", r.Flag(&o.Full)),
		set("tables", r.Names(&o.Tables)),
		set("header_line", r.Count(&o.HeaderLine, 1)),
		set("encoding", r.Text(&o.Encoding)),
		set("zone", r.Parsed("a time zone such as Europe/Rome", func(text string) bool {
			_, err := time.LoadLocation(text)
			o.Zone = text
			return err == nil && text != "Local"
		})),
		set("day_first", settings.Optional(&o.DayFirst, r.Flag)),
		set("decimal_comma", settings.Optional(&o.DecimalComma, r.Flag)),
		set("newest_first", settings.Optional(&o.NewestFirst, r.Flag)),
		set("nulls", func(path string, node ast.Node) {
			o.Nulls = []string{}
			r.literals(&o.Nulls)(path, node)
		}),
		set("text", r.Names(&o.Text)),
		set("map", r.roles(&o.Map)),
		set("hosts", r.Names(&o.Hosts)),
		set("rejects", r.path(&o.Rejects)),
	})
	if _, written := r.Places[path+".files"]; len(s.Files) == 0 && (written || !seen["files"]) {
		r.Refuse(path, "the source has no files", "")
	}
	if o.Full && !seen["at"] {
		r.Refuse(path+".full", "a full export deletes the records that it lacks, so it needs its time", "add `at`")
	}
}

func (r *reader) literal(into *string) settings.Read {
	return func(path string, node ast.Node) { *into, _ = r.Literal(path, node) }
}

func (r *reader) roles(into *map[string]string) settings.Read {
	return func(path string, node ast.Node) {
		members, ok := node.(*ast.MappingNode)
		if !ok {
			r.Refuse(path, "expected a name for each role, such as `{field: Field}`", "")
			return
		}
		var roles []settings.Setting
		*into = map[string]string{}
		for _, member := range members.Values {
			role := member.Key.GetToken().Value // ingest knows which there are
			roles = append(roles, set(role, func(path string, node ast.Node) { (*into)[role], _ = r.Literal(path, node) }))
		}
		r.Mapping(path, node, roles)
	}
}
