package secret

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"

	"holdout/schemas"
	"holdout/schemas/value"
)

// MaxBody is the size past which a body is not decompressed or recorded.
const MaxBody = 32 << 20

// body parses and scrubs a message's body; raw says that it is kept as text.
func (s *Scrubber) body(contentType string, data []byte, forms bool) (v value.V, raw bool) {
	if len(data) == 0 {
		return value.Absent(), false
	}
	media, parameters, _ := mime.ParseMediaType(contentType)
	if data = bytes.TrimPrefix(toUTF8(parameters["charset"], data), []byte("\xef\xbb\xbf")); len(data) == 0 {
		return value.Absent(), false
	}
	// Clients and servers often send JSON under another type.
	trimmed := bytes.TrimSpace(data)
	bracketed := bytes.HasPrefix(trimmed, []byte("{")) || bytes.HasPrefix(trimmed, []byte("["))
	if bracketed || strings.HasSuffix(media, "json") {
		if v, err := value.ParseJSON(data); err == nil {
			return s.Value("", v), false
		}
	}
	if forms && !bracketed && media == "application/x-www-form-urlencoded" {
		return s.form(splitQuery(string(trimmed))), false
	}
	if forms && media == "multipart/form-data" {
		if fields, err := splitMultipart(data, parameters["boundary"]); err == nil {
			return s.form(fields), false
		}
	}
	return value.Text(s.Document(validText(string(data)))), true
}

// form makes an object of texts; a name that repeats gets a list.
func (s *Scrubber) form(fields []schemas.Pair) value.V {
	var names []string
	texts := map[string][]value.V{}
	for _, field := range fields {
		if texts[field.Name] == nil {
			names = append(names, field.Name)
		}
		texts[field.Name] = append(texts[field.Name], s.Value(field.Name, value.Text(field.Value)))
	}
	items := make([]value.V, len(names))
	for i, name := range names {
		if items[i] = texts[name][0]; len(texts[name]) > 1 {
			items[i] = value.List(texts[name]...)
		}
	}
	return value.Object(names, items)
}

// splitMultipart gives an uploaded file's name in place of its content.
func splitMultipart(data []byte, boundary string) (fields []schemas.Pair, err error) {
	reader := multipart.NewReader(bytes.NewReader(data), boundary)
	for {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) && len(fields) > 0 {
			return fields, nil
		}
		if err != nil {
			return nil, err
		}
		content := []byte(part.FileName())
		if len(content) == 0 {
			if content, err = io.ReadAll(part); err != nil {
				return nil, err
			}
		}
		fields = append(fields, schemas.Pair{Name: part.FormName(), Value: validText(string(content))})
	}
}

// toUTF8 leaves valid UTF-8 alone, since a HAR file's texts have been converted whatever their header says.
func toUTF8(name string, data []byte) []byte {
	if charset, err := htmlindex.Get(name); err == nil && !utf8.Valid(data) {
		if converted, err := charset.NewDecoder().Bytes(data); err == nil {
			return converted
		}
	}
	return data
}

// Decompress undoes a Content-Encoding.
func Decompress(encodings string, data []byte) ([]byte, error) {
	for _, encoding := range slices.Backward(strings.Split(strings.ToLower(encodings), ",")) {
		if encoding = strings.TrimSpace(encoding); encoding == "" || encoding == "identity" || len(data) == 0 {
			continue
		}
		reader, err := decompressor(encoding, data)
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(reader, MaxBody+1))
			_ = reader.Close() // it reads from memory
		}
		if err != nil {
			return nil, fmt.Errorf("the body can't be read as %q: %w", encoding, err)
		}
		if len(data) > MaxBody {
			return nil, fmt.Errorf("the body unpacks to more than %d MiB", MaxBody>>20)
		}
	}
	return data, nil
}

func decompressor(encoding string, data []byte) (io.ReadCloser, error) {
	switch encoding {
	case "gzip", "x-gzip":
		return gzip.NewReader(bytes.NewReader(data))
	case "deflate": // which some servers send without its zlib wrapping
		if reader, err := zlib.NewReader(bytes.NewReader(data)); err == nil {
			return reader, nil
		}
		return flate.NewReader(bytes.NewReader(data)), nil
	case "br":
		return io.NopCloser(brotli.NewReader(bytes.NewReader(data))), nil
	case "zstd":
		reader, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxBody))
		if err != nil {
			return nil, err
		}
		return reader.IOReadCloser(), nil
	}
	return nil, errors.New("the encoding is unknown")
}
