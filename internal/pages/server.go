package pages

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"holdout/score"
)

// Handler serves the pages. It opens the warehouse anew for each, so a reload shows what has been added.
func Handler(open func(context.Context) (*score.Reader, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy+"; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		switch {
		case !isLoopback(r.Host):
			// Another site can point its own name at this machine, and would then be allowed to read the pages.
			http.Error(w, "These pages answer only to localhost and loopback addresses.", http.StatusForbidden)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			header.Set("Allow", "GET, HEAD")
			http.Error(w, "These pages can only be read.", http.StatusMethodNotAllowed)
		default:
			if err := serve(w, r, open); err != nil {
				http.Error(w, "The warehouse could not be read: "+err.Error(), http.StatusInternalServerError)
			}
		}
	})
}

func isLoopback(hostPort string) bool {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func serve(w http.ResponseWriter, r *http.Request, open func(context.Context) (*score.Reader, error)) error {
	reader, err := open(r.Context())
	if err != nil {
		return err
	}
	defer reader.Close()
	s := newSite(r.Context(), reader, time.Now(), true)
	parameter := func(name string) string { return strings.ToValidUTF8(r.URL.Query().Get(name), "\uFFFD") }
	at := route{Kind: cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), home), A: parameter("a"), B: parameter("b")}
	status := http.StatusOK
	p, err := s.build(at)
	if errors.Is(err, errNoPage) {
		status, p, err = http.StatusNotFound, &page{Title: "There is no such page", Lead: "It may be about a run that another warehouse holds."}, nil
	}
	var body bytes.Buffer
	if err == nil {
		err = s.render(&body, []shownPage{{page: p, at: at}})
	}
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // the reader may have left
	return nil
}
