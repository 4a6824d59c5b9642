package har

import (
	"net/http"
	"path"
	"regexp"
	"strings"

	"holdout/internal/secret"
)

// Why a call is left out of the log.
const (
	NoAnswer    = "no answer"
	NoBody      = "body not recorded"
	StaticAsset = "static asset"
	NotModified = "answered from a cache"
	Preflight   = "CORS preflight"
	NotHTTP     = "not an HTTP call"
)

var (
	staticType   = regexp.MustCompile(`(?i)^(image/|font/|audio/|video/|text/css|application/(wasm|x-font|font-|vnd\.ms-fontobject)|\w+/(x-)?(java|ecma)script)`)
	staticEnding = regexp.MustCompile(`(?i)^\.(css|m?js|map|html?|png|jpe?g|gif|svg|ico|webp|avif|woff2?|[ot]tf|eot|wasm|webmanifest)$`)
)

// Skip says, without looking at bodies, why an exchange tells nothing of how a system behaves, or gives "".
func Skip(x *secret.Exchange) string {
	address, _, _ := strings.Cut(strings.ToLower(x.URL), "?")
	scheme, _, absolute := strings.Cut(address, ":")
	method := strings.ToUpper(x.Method)
	switch {
	case absolute && scheme != "http" && scheme != "https", method == http.MethodConnect, x.Status == http.StatusSwitchingProtocols:
		return NotHTTP
	case x.Status < http.StatusOK:
		return NoAnswer
	case (method == http.MethodGet || method == http.MethodHead) && isStatic(address, x.ResponseHeaders.Get("Content-Type")):
		return StaticAsset
	case x.Status == http.StatusNotModified:
		return NotModified
	case method == http.MethodOptions && x.RequestHeaders.Get("Access-Control-Request-Method") != "":
		return Preflight
	}
	return ""
}

// isStatic lets JSON through whatever the path ends in: a record may be named app.js.
func isStatic(address, contentType string) bool {
	ending := path.Ext(address)
	if strings.Count(address, "/") < 3 { // the ending is the host's
		ending = ""
	}
	return staticType.MatchString(contentType) && ending != ".json" ||
		staticEnding.MatchString(ending) && (!strings.Contains(contentType, "json") || ending == ".map" || ending == ".webmanifest")
}
