package records

import (
	"holdout/internal/cells"
	"holdout/internal/probe"
	"holdout/score"
)

func resultRow(r *probe.Result) score.Row {
	return score.Row{
		"result_id": r.ID, "round_id": r.Round, "started_at": r.Started, "probe": r.Probe, "probe_version": r.Version, "side": string(r.Side), "url": r.URL,
		"origin": r.Origin.Name, "region": cells.OrNull(r.Origin.Region), "network": cells.OrNull(r.Origin.Network), "network_kind": cells.OrNull(r.Origin.Kind),
		"repeat": r.Repeat, "outcome": string(r.Outcome), "reason": cells.OrNull(r.Reason), "detail": cells.OrNull(r.Detail), "checked": r.Checked,
		"depends_on": r.DependsOn, "status": cells.OrNull(r.Status), "address": cells.OrNull(r.Address), "answers": r.Answers,
		"dns_ms": cells.OrNull(r.Timings.DNS), "connect_ms": cells.OrNull(r.Timings.Connect), "tls_ms": cells.OrNull(r.Timings.TLS),
		"first_token_ms": cells.OrNull(r.Timings.FirstToken), "total_ms": cells.OrNull(r.Timings.Total),
	}
}

// results reads rows of probe_results, with any of its columns.
func results(table *score.Table) []probe.Result {
	all := make([]probe.Result, len(table.Rows))
	for i, row := range table.Objects() {
		text := func(name string) string { return row.Get(name).String() }
		number := func(name string) float64 { return row.Get(name).Decimal().InexactFloat64() }
		all[i] = probe.Result{
			ID: text("result_id"), Round: text("round_id"), Started: row.Get("started_at").Time(), Probe: text("probe"), Version: text("probe_version"),
			Side: probe.Side(text("side")), URL: text("url"), Repeat: int(number("repeat")),
			Origin:  probe.Origin{Name: text("origin"), Region: text("region"), Network: text("network"), Kind: text("network_kind")},
			Outcome: probe.Outcome(text("outcome")), Reason: text("reason"), Detail: text("detail"), Checked: row.Get("checked").IsTrue(),
			DependsOn: cells.Texts(row.Get("depends_on")), Status: int(number("status")), Address: text("address"), Answers: cells.Texts(row.Get("answers")),
			Timings: probe.Timings{DNS: number("dns_ms"), Connect: number("connect_ms"), TLS: number("tls_ms"), FirstToken: number("first_token_ms"), Total: number("total_ms")},
		}
	}
	return all
}

func planRows(round *probe.Round) (rows []score.Row) {
	for i := range round.Entries {
		entry := &round.Entries[i]
		var origins []string
		for _, member := range round.Origins {
			if member.Asks(entry) {
				origins = append(origins, member.Name)
			}
		}
		rows = append(rows, score.Row{
			"round_id": round.ID, "started_at": round.Started, "probe": entry.Name, "side": string(entry.Side),
			"origins": origins, "repeats": round.Repeats, "min_share": round.Min,
		})
	}
	return rows
}

func opinionRows(opinions []probe.Opinion) (rows []score.Row) {
	for _, o := range opinions {
		rows = append(rows, score.Row{
			"result_id": o.Result, "round_id": o.Round, "probe": o.Probe, "origin": o.Origin, "model": o.Model, "advisory": o.Advisory, "reason": o.Reason,
		})
	}
	return rows
}

func opinions(table *score.Table) (all []probe.Opinion) {
	for _, row := range table.Objects() {
		text := func(name string) string { return row.Get(name).String() }
		all = append(all, probe.Opinion{
			Result: text("result_id"), Round: text("round_id"), Probe: text("probe"), Origin: text("origin"),
			Model: text("model"), Advisory: text("advisory"), Reason: text("reason"),
		})
	}
	return all
}
