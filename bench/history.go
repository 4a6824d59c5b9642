//go:build linux

package main

import (
	"compress/gzip"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// history is a long CSV file, and how each side is told to read it.
type history struct {
	about, path              string
	entity, key, time, actor string
	rows                     int
	// hints are further arguments of DuckDB's read_csv.
	hints string
}

func (h history) flags() []string {
	return []string{h.path, "--as", "history", "--entity", h.entity, "--key", h.key, "--time", h.time, "--actor", h.actor}
}

func (l *lab) ticketsByTime(rows int) (h history, err error) {
	h = history{
		about: "15 columns in order of time", entity: "ticket", key: "number", time: "updated_at", actor: "updated_by", rows: rows,
		hints: "types = {'cost': 'DECIMAL(18,2)', 'updated_at': 'TIMESTAMP', 'opened_at': 'TIMESTAMP'}",
	}
	h.path, err = l.once(fmt.Sprintf("tickets-by-time-%d.csv", rows), func(path string) error { return writeTicketsByTime(path, rows) })
	return h, err
}

// realHistory is the real help desk over and over, each time with other keys and a second later.
func (l *lab) realHistory(shared string, rows int) (h history, err error) {
	h = history{
		about: "36 columns in order of key", entity: "incident", key: "number", time: "sys_updated_at", actor: "sys_updated_by", rows: rows, hints: "nullstr = '?'",
	}
	h.path, err = l.once(fmt.Sprintf("incidents-%d.csv", rows), func(path string) error {
		original, err := readPacked(filepath.Join(shared, "data", "servicenow", "incident_event_log.csv.gz"))
		if err != nil {
			return err
		}
		return writeCSV(path, strings.Join(original[0], ","), func(out io.Writer) { repeatRows(out, original[0], original[1:], rows) })
	})
	return h, err
}

func readPacked(path string) ([][]string, error) {
	packed, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer packed.Close()
	plain, err := gzip.NewReader(packed)
	if err != nil {
		return nil, err
	}
	return csv.NewReader(plain).ReadAll()
}

func repeatRows(out io.Writer, names []string, original [][]string, rows int) {
	for n := range rows {
		round, row := n/len(original), slices.Clone(original[n%len(original)])
		row[0] = fmt.Sprintf("%s%03d", row[0], round)
		for i, name := range names {
			if !strings.HasSuffix(name, "_at") {
				continue
			}
			if at, err := time.Parse("2/1/2006 15:04", row[i]); err == nil {
				row[i] = at.Add(time.Duration(round) * time.Second).Format(time.DateTime)
			}
		}
		fmt.Fprintln(out, strings.Join(row, ","))
	}
}

// toParquet is the peer: it writes all rows, and then each key's latest, of equal times the later in the file.
// This form was quicker than a window function.
func (h history) toParquet(ctx context.Context, dir string) (cost, error) {
	command := duckdb(ctx, fmt.Sprintf(`
		COPY (FROM read_csv(%s, %s)) TO 'rows.parquet';
		CREATE VIEW rows AS FROM read_parquet('rows.parquet', file_row_number = true);
		COPY (SELECT * EXCLUDE file_row_number FROM rows
		      WHERE file_row_number IN (SELECT arg_max(file_row_number, (%s, file_row_number)) FROM rows GROUP BY %s)) TO 'state.parquet';`,
		quoted(h.path), h.hints, h.time, h.key))
	command.Dir = dir
	return timed(command)
}

// sameState compares every field of every record in the workspace with what toParquet wrote, and counts the records.
func (l *lab) sameState(ctx context.Context, h history, workspace, parquet string, flags ...string) (records int, err error) {
	ours, err := os.Create(filepath.Join(parquet, "ours.csv"))
	if err != nil {
		return 0, err
	}
	defer ours.Close()
	export := l.command(ctx, workspace, append(flags, "sql", "--at", "2100-01-01", "--format", "csv", "FROM "+h.entity)...)
	export.Stdout = ours
	if _, err := timed(export); err != nil {
		return 0, err
	}
	compare := duckdb(ctx, `
		CREATE VIEW theirs AS FROM 'state.parquet';
		CREATE TABLE ours AS FROM theirs LIMIT 0;
		INSERT INTO ours BY NAME FROM read_csv('ours.csv', all_varchar = true);
		SELECT (SELECT count(*) FROM 'rows.parquet'), (SELECT count(*) FROM ours),
		       (SELECT count(*) FROM (FROM ours EXCEPT ALL FROM theirs)) + (SELECT count(*) FROM (FROM theirs EXCEPT ALL FROM ours));`)
	compare.Dir = parquet
	result, err := timed(compare)
	if err != nil {
		return 0, err
	}
	var rows, differing int
	if _, err := fmt.Sscanf(string(result.stdout), "%d,%d,%d", &rows, &records, &differing); err != nil || rows != h.rows || records == 0 || differing > 0 {
		return 0, fmt.Errorf("the states differ: DuckDB's rows, our records and the records that differ number %s", result.stdout)
	}
	return records, nil
}
