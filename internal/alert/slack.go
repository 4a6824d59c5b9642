package alert

import (
	"fmt"
	"strings"

	"holdout/internal/plain"
)

// Slack takes 3,000 characters in a section and 50 blocks in a message. An escape is up to 5 characters long.
const (
	slackSection  = 3000
	slackLine     = slackSection / 5
	slackSections = 10
)

// slackMessage has only plain text, so that nothing in it becomes a mention, a link's label or formatting.
type slackMessage struct {
	Text        string       `json:"text"`
	Markup      bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func slackMessageOf(a Alert) slackMessage {
	escape := func(line string) string { return slackEscapes.Replace(plain.Cut(plain.Line(line), slackLine)) }
	lead := map[State]string{Firing: "Alert: ", Worsened: "Worse: ", Recovered: "Recovered: "}[a.State]
	sections := []string{escape(lead + a.Title)}
	for i, line := range a.Lines {
		line, last := escape(line), len(sections)-1
		switch {
		case strings.TrimSpace(line) == "":
		case last > 0 && len(sections[last])+len(line) < slackSection:
			sections[last] += "\n" + line
		case last < slackSections:
			sections = append(sections, line)
		default:
			return slackMessageFrom(append(sections, fmt.Sprintf("and %d more lines", len(a.Lines)-i)))
		}
	}
	return slackMessageFrom(sections)
}

func slackMessageFrom(sections []string) slackMessage {
	m := slackMessage{Text: strings.Join(sections, "\n")}
	for _, text := range sections {
		m.Blocks = append(m.Blocks, slackBlock{"section", slackText{Type: "plain_text", Text: text}})
	}
	return m
}
