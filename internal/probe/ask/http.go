package ask

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"

	"golang.org/x/net/html/charset"

	"holdout/internal/probe"
	"holdout/schemas/value"
)

func (x *exchange) get() (probe.Reply, error) {
	request, err := http.NewRequestWithContext(asAnswer(x.meter.ctx), http.MethodGet, x.address.String(), nil)
	if err != nil {
		return probe.Reply{}, err
	}
	response, err := x.client.Do(request)
	if err != nil {
		return probe.Reply{}, err
	}
	defer response.Body.Close()
	return readWhole(response)
}

func (x *exchange) post() (probe.Reply, error) {
	response, err := x.postJSON(asAnswer(x.meter.ctx), x.address, x.render(x.target.Body), "application/json")
	if err != nil {
		return probe.Reply{}, err
	}
	defer response.Body.Close()
	return readAnswer(response, x.target.Answer)
}

func (x *exchange) postJSON(ctx context.Context, address *url.URL, body value.V, accept string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body.AppendJSON(nil)))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", accept)
	return x.client.Do(request)
}

// readWhole gives the body as text, or as much of it as came.
func readWhole(response *http.Response) (probe.Reply, error) {
	data, err := io.ReadAll(response.Body)
	if encoding, name, certain := charset.DetermineEncoding(data, response.Header.Get("Content-Type")); certain && name != "utf-8" {
		if decoded, err := encoding.NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	reply := probe.Reply{Status: response.StatusCode, Text: string(bytes.TrimPrefix(data, []byte("\ufeff")))}
	if !success(response.StatusCode) {
		reply.Cut, err = err != nil, nil // the status says more than a broken error page
	}
	return reply, err
}

// readAnswer takes the text at a path of a JSON body.
func readAnswer(response *http.Response, path string) (probe.Reply, error) {
	reply, err := readWhole(response)
	if err != nil || !success(reply.Status) {
		return reply, err
	}
	document, err := value.ParseJSON([]byte(reply.Text))
	if err != nil {
		return reply, failed(probe.Wrong, "malformed", "the answer is not JSON")
	}
	// Written anew, it has no escapes that would hide a word from a check, or a credential from the scrubber.
	reply.JSON = string(document.AppendJSON(nil))
	text, _ := probe.Lookup(document, path)
	if text.IsNil() {
		return probe.Reply{Status: reply.Status, Text: reply.JSON}, failed(probe.Wrong, "malformed", "the answer has nothing at %s", path)
	}
	reply.Text = text.String()
	return reply, nil
}
