// Package junit writes results as JUnit XML, which CI systems show as tests.
package junit

import (
	"encoding/xml"
	"fmt"
	"io"
	"time"

	"holdout/internal/plain"
)

// Suite is a group of cases.
type Suite struct {
	Name string
	// At is left out if it is zero.
	At    time.Time
	Cases []Case
}

// Case is one verdict. It has passed if none of Failure, Error and Skipped is set. All its text is plain.
type Case struct {
	Class, Name string
	Took        time.Duration
	// Failure is a wrong result, and Error the lack of any.
	Failure, Error, Skipped *Problem
	Output                  string
}

// Problem is why a case didn't pass: a line, a word for its sort, and any number of lines.
type Problem struct{ Message, Type, Details string }

type counts struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
	took     time.Duration
}

type suitesXML struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	counts
	Suites []suiteXML `xml:"testsuite"`
}

type suiteXML struct {
	Name string `xml:"name,attr"`
	counts
	Skipped   int       `xml:"skipped,attr"`
	Timestamp string    `xml:"timestamp,attr,omitempty"`
	Cases     []caseXML `xml:"testcase"`
}

type caseXML struct {
	Class   string      `xml:"classname,attr"`
	Name    string      `xml:"name,attr"`
	Time    string      `xml:"time,attr"`
	Skipped *problemXML `xml:"skipped"`
	Error   *problemXML `xml:"error"`
	Failure *problemXML `xml:"failure"`
	Output  string      `xml:"system-out,omitempty"`
}

type problemXML struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Details string `xml:",chardata"`
}

// Write writes a document of suites, and counts their cases.
func Write(w io.Writer, name string, suites ...Suite) error {
	all := suitesXML{Name: plain.Line(name), counts: counts{Time: seconds(0)}}
	for _, suite := range suites {
		s := suiteXML{Name: plain.Line(suite.Name), counts: counts{Time: seconds(0)}}
		if !suite.At.IsZero() {
			s.Timestamp = suite.At.UTC().Format("2006-01-02T15:04:05")
		}
		for _, c := range suite.Cases {
			s.add(c)
			all.add(c)
			if c.Skipped != nil {
				s.Skipped++
			}
			s.Cases = append(s.Cases, caseXML{
				plain.Line(c.Class), plain.Line(c.Name), seconds(c.Took), c.Skipped.xml(), c.Error.xml(), c.Failure.xml(), plain.Lines(c.Output),
			})
		}
		all.Suites = append(all.Suites, s)
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}

func (n *counts) add(c Case) {
	n.Tests, n.took = n.Tests+1, n.took+c.Took
	n.Time = seconds(n.took)
	if c.Failure != nil {
		n.Failures++
	}
	if c.Error != nil {
		n.Errors++
	}
}

func (p *Problem) xml() *problemXML {
	if p == nil {
		return nil
	}
	return &problemXML{plain.Line(p.Message), plain.Line(p.Type), plain.Lines(p.Details)}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
