package front

import (
	"net/http"
	"slices"

	"holdout/internal/secret"
)

// Require lets through only requests that carry a token, in a header or in the query. Others never reach
// the journal: on an open port they may be anyone's.
func (f *Front) Require(token string, next http.Handler, refused func()) http.Handler {
	want := f.key.Hash(token) // keyed, so comparing it leaks nothing
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		exchange := secret.NewExchange(r)
		if call, err := f.key.Scrubber().Call(&exchange); err == nil && slices.Contains(call.Request.Credentials, want) {
			next.ServeHTTP(w, r)
			return
		}
		refused()
		w.Header().Set("WWW-Authenticate", "Bearer")
		f.Deny(w, http.StatusUnauthorized)
	})
}

// Deny answers with a plain error, and leaves the journal alone.
func (f *Front) Deny(w http.ResponseWriter, status int) {
	response := failure(status, http.StatusText(status))
	response.Headers = override(f.constantHeaders(), response.Headers)
	w.Header().Set("Date", f.date())
	send(w, &response)
}

// Dated gives another handler's answers the copy's date.
func (f *Front) Dated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", f.date())
		next.ServeHTTP(w, r)
	})
}
