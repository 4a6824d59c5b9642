package layout

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"holdout/ingest/internal/input"
)

// Conventions of naming only rank the columns that the evidence allows.

var (
	wordEdge = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	nonWord  = regexp.MustCompile(`[^\pL\pN#]+`)
)

// plain spells CaseID, "Case ID" and case_id alike.
func plain(name string) string {
	return strings.ToLower(strings.TrimSpace(nonWord.ReplaceAllString(wordEdge.ReplaceAllString(name, "$1 $2"), " ")))
}

type convention struct{ pattern *regexp.Regexp }

func named(pattern string) convention { return convention{regexp.MustCompile(pattern)} }

func (c convention) fits(name string) bool { return c.pattern.MatchString(plain(name)) }

var (
	ownID     = named(`^(sys |record )?(uuid|guid|key|pk|number|id)$`)
	anyID     = named(`\b(id|uuid|guid|key|number|num|no|nr|code|ref)$`)
	eventID   = named(`^(event|log|audit|change|history|revision|version|entry) (id|number|no)$`)
	rowNumber = named(`^(column 1|unnamed 0|#|n|row|row ?(id|no|num|number|index)|line|line (no|number)|index|idx)$`)

	changeTime = named(`updat|modif|chang|edited|timestamp|\b(when|ts|occurred|(event|log|audit) (time|date|at))\b|^(time|at)$`)
	anyTime    = named(`date|time|\b(at|on|ts|when)\b|updat|modif|creat`)
	startTime  = named(`creat|open|insert|regist`)
	otherTime  = named(`\b(due|until|end|ends|to|next)\b|expir|deadline|schedul|plan|renew|birth|target|valid`)
	loadTime   = named(`sync|export|load|extract|ingest`)

	changeActor = named(`(updat|modif|chang|edit)\w* (by|user)( id| name)?$|^(actor|performer|editor|modifier|updater|who|by)( id| name)?$`)
	anyActor    = named(`^(org )?(user|username|resource|author|agent|operator)( id| name)?$`)

	historyFile = regexp.MustCompile(`(?i)(^|_)((event|audit|change)_?)?(logs?|history|audits?|events|changes|trail)$`)
	fileEnding  = regexp.MustCompile(`(?i)(\.(gz|zst|zstd|csv|tsv|psv|tab|txt|jsonl|ndjson|json|log|xlsx|xlsm|xes|xml|parquet|pq|snappy))+$`)
	fileCopy    = regexp.MustCompile(`(?i)( ?\(\d+\)|[ _-]+copy|[ ._-]+(19|20)\d\d[._-]?[01]\d([._-]?[0-3]\d([T _-][\d:._-]+Z?)?)?)+$`)
	partFile    = regexp.MustCompile(`(?i)^(part|chunk|page|data)[_-]?\d`)
	notInEntity = regexp.MustCompile(`[^\pL\pN_]+`)
)

// stem makes an entity's name of a table's or a file's: "issue list (1).csv.gz" gives issue_list, and so
// does "issue list/part-0001.parquet".
func (l *Layout) stem() string {
	name := fileEnding.ReplaceAllString(filepath.Base(l.path), "")
	if folder := filepath.Dir(l.path); partFile.MatchString(name) && folder != "." {
		for strings.Contains(filepath.Base(folder), "=") { // a partition's
			folder = filepath.Dir(folder)
		}
		name = filepath.Base(folder)
	}
	if l.table.Name != "" {
		name = l.table.Name
	} else if l.path == input.Stdin {
		name = ""
	}
	for _, tried := range []string{fileCopy.ReplaceAllString(name, ""), name} {
		if tried = strings.Trim(notInEntity.ReplaceAllString(tried, "_"), "_"); tried != "" {
			return tried
		}
	}
	return "records"
}

// idScore says how much a name sounds like the key of the entity's own records.
func idScore(name, entity string) int {
	words, whole := strings.Fields(plain(name)), strings.ReplaceAll(plain(entity), " ", "")
	singulars := []string{whole, strings.TrimSuffix(whole, "s"), strings.TrimSuffix(whole, "es"), strings.TrimSuffix(whole, "ies") + "y"}
	isEntity := func(words []string) bool { return slices.Contains(singulars, strings.Join(words, "")) }
	switch {
	case plain(name) == "id":
		return 5
	case anyID.fits(name) && len(words) > 1 && isEntity(words[:len(words)-1]):
		return 4
	case ownID.fits(name), isEntity(words):
		return conventionalID
	case anyID.fits(name):
		return 2
	}
	return 0
}

const conventionalID = 3

// pastScore is 1 for a time that surely lies before the export, -1 for one that may lie after it, else 0.
func pastScore(name string) int {
	switch {
	case otherTime.fits(name):
		return -1
	case changeTime.fits(name), startTime.fits(name):
		return 1
	case anyTime.fits(name):
		return 0
	}
	return -1
}
