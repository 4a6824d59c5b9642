package front

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// discard is a client that costs nothing.
type discard http.Header

func (d discard) Header() http.Header            { return http.Header(d) }
func (d discard) Write(data []byte) (int, error) { return len(data), nil }
func (d discard) WriteHeader(int)                {}

// BenchmarkGet is a call's cost apart from net/http and the network.
func BenchmarkGet(b *testing.B) {
	s, r := standard(b), httptest.NewRequest(http.MethodGet, "/ticket/1", http.NoBody)
	b.ReportAllocs()
	for b.Loop() {
		s.ServeHTTP(discard{}, r)
	}
}
