package drift

import "math"

// z99 is the standard normal's 99th percentile.
const z99 = 2.326

// Share is a count of failures among events.
type Share struct {
	Failed int `json:"failed"`
	Of     int `json:"of"`
}

// Rate is 0 if there were no events.
func (s Share) Rate() float64 { return float64(s.Failed) / float64(max(s.Of, 1)) }

func (s Share) plus(t Share) Share { return Share{s.Failed + t.Failed, s.Of + t.Of} }

// ceiling is the upper end of the rate's one-sided 99% Wilson interval.
func (s Share) ceiling() float64 {
	if s.Of == 0 {
		return 1
	}
	n, p := float64(s.Of), s.Rate()
	return (p + z99*z99/(2*n) + z99*math.Sqrt(p*(1-p)/n+z99*z99/(4*n*n))) / (1 + z99*z99/n)
}

// atLeast is the chance of this many failures or more at the rate p. It is 1 unless there are more than expected.
func (s Share) atLeast(p float64) float64 {
	if s.Rate() <= p {
		return 1
	}
	if p <= 0 {
		return 0
	}
	logFactorial := func(n int) float64 { v, _ := math.Lgamma(float64(n + 1)); return v }
	n, k := s.Of, s.Failed
	term := math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) + float64(k)*math.Log(p) + float64(n-k)*math.Log1p(-p))
	sum := 0.0
	for ; term > sum*1e-12; k++ { // the terms only fall, to 0 past n
		sum += term
		term *= float64(n-k) / float64(k+1) * p / (1 - p)
	}
	return sum
}

// atMost is the chance of this many failures or fewer.
func (s Share) atMost(p float64) float64 { return Share{s.Of - s.Failed, s.Of}.atLeast(1 - p) }
