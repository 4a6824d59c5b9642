package ingest

import (
	"fmt"
	"slices"

	"holdout/internal/fold"
	"holdout/internal/secret"
	"holdout/schemas"
)

// namePersonal adds the options' fields of personal data to the key, and gives those that are new to it. It refuses
// one that the log has as a column: that would stay as it is, and no longer join with later rows.
func namePersonal(key *secret.Key, options *Options, earlier []*schemas.Source) (added []string, err error) {
	if added, err = key.Personal().Name(options.Drop, options.Pseudonym); err != nil {
		return nil, err
	}
	for _, name := range added {
		for _, source := range earlier {
			if at := slices.IndexFunc(source.Columns, func(c schemas.SourceColumn) bool {
				return slices.Contains(secret.Spellings(c.Name, source.Entity), fold.Name(name))
			}); at >= 0 && source.Number > 0 {
				return nil, &schemas.InputError{
					Cause:  fmt.Sprintf("the log already holds the column %q of %s, and --drop and --pseudonym don't change what is stored", source.Columns[at].Name, source.Name),
					Advice: "withdraw that file and ingest it again with the flag, or start a new workspace",
				}
			}
		}
	}
	return added, nil
}

// checkPersonal stops a misspelled field from letting the data through, and completes the reports.
func (j *job) checkPersonal(reports []Report) error {
	personal := j.key.Personal()
	if len(reports) == 0 {
		return nil
	}
	for _, name := range j.newPersonal {
		if !personal.Met(name) {
			return &schemas.InputError{
				Cause:  fmt.Sprintf("no file has a field %q (--drop, --pseudonym)", name),
				Advice: "check its spelling with --dry-run or, if it is meant for later files, name it in a `holdout ingest` with no file",
			}
		}
	}
	for i := range reports {
		reports[i].Dropped, reports[i].Pseudonyms = personal.Fields(secret.Drop), personal.Fields(secret.Pseudonym)
	}
	if len(j.newPersonal) > 0 && j.logged > 0 {
		reports[0].Warnings = append(reports[0].Warnings, fmt.Sprintf("events that were in the log before are not changed, and may hold %q", j.newPersonal))
	}
	if personal.Known() >= secret.MaxPersonal {
		reports[0].Warnings = append(reports[0].Warnings, fmt.Sprintf("the workspace remembers %d personal values and no more; others are replaced only in the named fields", secret.MaxPersonal))
	}
	return nil
}
