package cause

import "math"

// count is some results, and how many of them failed.
type count struct{ all, bad int }

func (c count) plus(d count) count  { return count{c.all + d.all, c.bad + d.bad} }
func (c count) minus(d count) count { return count{c.all - d.all, c.bad - d.bad} }
func (c count) share() float64      { return float64(c.bad) / float64(max(c.all, 1)) }

// table is one stratum: the suspected results, and all that they are compared within.
type table struct{ in, total count }

// moments gives how many more failures the suspects have than chance would give them, and the variance of that.
func (t table) moments() (excess, variance float64) {
	n, all, share := float64(t.in.all), float64(t.total.all), t.total.share()
	if all < 2 {
		return 0, 0
	}
	return float64(t.in.bad) - n*share, n * share * (1 - share) * (all - n) / (all - 1)
}

func logChoose(n, k int) float64 {
	whole, _ := math.Lgamma(float64(n + 1))
	part, _ := math.Lgamma(float64(k + 1))
	rest, _ := math.Lgamma(float64(n - k + 1))
	return whole - part - rest
}

// negligible is where the tails of a distribution are dropped, and so the least p that is reported.
const negligible = 1e-200

// distribution has the probabilities of first, first+1 and so on.
type distribution struct {
	first int
	p     []float64
}

func (d distribution) trimmed() distribution {
	const tiny = negligible * 1e-20
	for d.p[0] < tiny {
		d.first, d.p = d.first+1, d.p[1:]
	}
	for d.p[len(d.p)-1] < tiny {
		d.p = d.p[:len(d.p)-1]
	}
	return d
}

// hypergeometric is how many failures the suspects would have if chance dealt them out.
func (t table) hypergeometric() distribution {
	n, all, bad := t.in.all, t.total.all, t.total.bad
	d := distribution{first: max(0, n+bad-all)}
	for k := d.first; k <= min(n, bad); k++ {
		d.p = append(d.p, math.Exp(logChoose(bad, k)+logChoose(all-bad, n-k)-logChoose(all, n)))
	}
	return d.trimmed()
}

// exact is the probability that chance gives the suspects at least the failures that they have, with each
// stratum's totals fixed. For one stratum this is Fisher's exact test, one-sided.
func exact(strata []table) float64 {
	sum, observed := distribution{p: []float64{1}}, 0
	for _, t := range strata {
		if t.in.all == 0 || t.total.bad == 0 {
			continue
		}
		next := t.hypergeometric()
		both := distribution{sum.first + next.first, make([]float64, len(sum.p)+len(next.p)-1)}
		for j, q := range next.p {
			for i, p := range sum.p {
				both.p[i+j] += p * q
			}
		}
		sum, observed = both.trimmed(), observed+t.in.bad
	}
	tail := 0.0
	for i := len(sum.p) - 1; i >= 0 && sum.first+i >= observed; i-- {
		tail += sum.p[i]
	}
	return min(1, max(tail, negligible))
}

// Worse is the p-value of Fisher's exact test that one set of results fails more often than another.
func Worse(bad, all, otherBad, otherAll int) float64 {
	return exact([]table{{count{all, bad}, count{all + otherAll, bad + otherBad}}})
}

// corrected is Bonferroni's correction for having picked the best of e^logTries tests.
func corrected(p, logTries float64) float64 { return min(1, math.Exp(math.Log(p)+logTries)) }

func logOf(n int) float64 { return math.Log(float64(n)) }

// tabulate splits samples into strata, in order of first appearance.
func tabulate[K comparable](samples []sample, stratum func(*sample) K, suspect func(*sample) bool) []table {
	index := map[K]int{}
	var tables []table
	for i := range samples {
		s := &samples[i]
		at, known := index[stratum(s)]
		if !known {
			at, tables = len(tables), append(tables, table{})
			index[stratum(s)] = at
		}
		if tables[at].total = tables[at].total.plus(s.count()); suspect(s) {
			tables[at].in = tables[at].in.plus(s.count())
		}
	}
	return tables
}

// sides sums the strata into the suspects and the others.
func sides(tables []table) (in, out count) {
	for _, t := range tables {
		in, out = in.plus(t.in), out.plus(t.total.minus(t.in))
	}
	return in, out
}
