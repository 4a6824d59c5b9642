package input

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
)

// The size of the largest tag or text, and how deeply elements may nest.
const (
	maxXMLToken = 64 << 20
	maxXMLDepth = 200
)

// XML reads UTF-8 XML within limits, which encoding/xml has none of. It expands no entity that the file defines.
type XML struct {
	decoder *xml.Decoder
	from    *io.LimitedReader
	depth   int
}

// NewXML ignores the encoding that the text declares, since it has been decoded.
func NewXML(text io.Reader) *XML {
	from := &io.LimitedReader{R: text}
	x := &XML{decoder: xml.NewDecoder(from), from: from}
	x.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return x
}

// Line is the one that has been reached.
func (x *XML) Line() int64 {
	line, _ := x.decoder.InputPos()
	return int64(line)
}

func (x *XML) token() (xml.Token, error) {
	x.from.N = maxXMLToken
	token, err := x.decoder.Token()
	switch token.(type) {
	case xml.StartElement:
		x.depth++
	case xml.EndElement:
		x.depth--
	}
	switch syntax, malformed := errors.AsType[*xml.SyntaxError](err); {
	case x.from.N <= 0:
		return nil, fmt.Errorf("a tag or a text is longer than %d MiB", maxXMLToken>>20)
	case x.depth > maxXMLDepth:
		return nil, fmt.Errorf("elements nest deeper than %d levels", maxXMLDepth)
	case malformed && syntax.Msg == "unexpected EOF":
		return nil, errors.New("it ends in the middle of its XML")
	case malformed:
		return nil, errors.New(syntax.Msg)
	}
	return token, err
}

// Element is an opening tag.
type Element xml.StartElement

// Get gives the attribute of that name, in any namespace.
func (e Element) Get(name string) string {
	for _, attribute := range e.Attr {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

// Children calls visit for each child of the element that has just been opened, or of the document, and passes
// over what visit leaves unread of that child.
func (x *XML) Children(visit func(Element) error) error {
	for depth := x.depth; ; {
		token, err := x.token()
		if errors.Is(err, io.EOF) && depth == 0 {
			return nil
		}
		if err != nil || x.depth < depth {
			return err
		}
		if start, ok := token.(xml.StartElement); ok && x.depth == depth+1 {
			if err := visit(Element(start)); err != nil {
				return err
			}
		}
	}
}

// Text gives the text of the element that has just been opened.
func (x *XML) Text() (string, error) {
	var text []byte
	for depth := x.depth; ; {
		token, err := x.token()
		if err != nil || x.depth < depth {
			return string(text), err
		}
		if data, ok := token.(xml.CharData); ok && len(text) < maxXMLToken {
			text = append(text, data...)
		}
	}
}

// Malformed explains an error of a format's reader, unless it is explained already or is the disk's.
func (f *File) Malformed(line int64, what string, err error) error {
	if explained(err) {
		return err
	}
	return f.Fault(line, fmt.Sprintf("the %s is malformed: %v", what, err), "export or save it again")
}
