package proxy

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Node reads no proxy variable unless it is new and told to, and an agent in it would go straight to the real system.
//
//go:embed node.cjs
var nodeScript []byte

// bundles are where systems keep the authorities that they trust. Listed hosts show their real certificates.
var bundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

var (
	proxyVariables  = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"}
	bypassVariables = []string{"NO_PROXY", "no_proxy"}
	trustVariables  = []string{"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"}
)

// Reserved lists the variables with which an agent could miss the proxy, if they were set otherwise.
func Reserved() []string { return slices.Concat(proxyVariables, bypassVariables, trustVariables) }

// Environment writes files into a folder, and gives the variables that make common clients use and trust the proxy.
func (p *Proxy) Environment(dir string) (map[string]string, error) {
	trusted := p.options.Authority.PEM()
	for _, path := range append([]string{os.Getenv("SSL_CERT_FILE")}, bundles...) {
		if others, err := os.ReadFile(path); err == nil {
			trusted = append(trusted, others...)
			break
		}
	}
	bundle, script := filepath.Join(dir, "ca-bundle.pem"), filepath.Join(dir, "proxy.cjs")
	variables := map[string]string{"NODE_OPTIONS": "--require " + strconv.Quote(script)}
	for _, name := range proxyVariables {
		variables[name] = p.URL
	}
	for _, name := range trustVariables {
		variables[name] = bundle
	}
	return variables, errors.Join(os.WriteFile(bundle, trusted, 0o600), os.WriteFile(script, nodeScript, 0o600))
}
