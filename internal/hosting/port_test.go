package hosting

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"holdout/internal/secret"
)

func TestRequestsCountAsSentToThePublicURL(t *testing.T) {
	for scheme, options := range map[string]Options{"https": {Lasts: time.Hour}, "http": {NoTLS: true}} {
		options.Listen, options.URL = ":0", "https://desk.test:8443/"
		port, err := Open(options)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(port.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, secret.NewExchange(r).URL) })).Close)
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(port.Authority)
		client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "desk.test"}}}
		response, err := client.Get(scheme + "://" + port.listener.Addr().String() + "/a?b=c")
		if err != nil {
			t.Fatal(err)
		}
		seen, _ := io.ReadAll(response.Body)
		if err := response.Body.Close(); err != nil || string(seen) != "https://desk.test:8443/a?b=c" {
			t.Errorf("by %s: %s %v", scheme, seen, err)
		}
	}
}
