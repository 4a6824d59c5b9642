package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"mvdan.cc/sh/v3/syntax"
)

var checkout, _ = filepath.Abs(filepath.Join("..", ".."))

// manualPages are the paths of the README and of every page of docs/ and examples/, from the checkout.
func manualPages() (paths []string) {
	for _, pattern := range []string{"README.md", "docs/*.md", "examples/*.md", "examples/*/*.md"} {
		found, _ := filepath.Glob(filepath.Join(checkout, pattern))
		for _, path := range found {
			paths = append(paths, strings.TrimPrefix(path, checkout+"/"))
		}
	}
	return paths
}

// docPage is a page of Markdown, and what a script has dealt with so far.
type docPage struct {
	path, source           string
	blocks                 []*docBlock
	links, headings, spans []string
}

type docBlock struct {
	line           int
	language, text string
	commands       []*docCommand
	taken          bool
}

// docCommand is one statement of the shell. After a prompt, the lines up to the next are its output.
type docCommand struct {
	line         int
	text, output string
	statement    *syntax.Stmt
	taken        bool
}

func readDocPage(path string) (*docPage, error) {
	source, err := os.ReadFile(filepath.Join(checkout, path))
	if err != nil {
		return nil, err
	}
	p := &docPage{path: path, source: string(source)}
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	return p, ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			p.add(node, source)
		}
		return ast.WalkContinue, nil
	})
}

func (p *docPage) add(node ast.Node, source []byte) {
	switch node := node.(type) {
	case *ast.CodeBlock:
		p.addBlock(node.Lines(), "")
	case *ast.FencedCodeBlock:
		p.addBlock(node.Lines(), string(node.Language(source)))
	case *ast.Link:
		p.links = append(p.links, string(node.Destination))
	case *ast.Image:
		p.links = append(p.links, string(node.Destination))
	case *ast.Heading:
		p.headings = append(p.headings, string(node.Lines().Value(source)))
	case *ast.CodeSpan:
		var span string
		for child := node.FirstChild(); child != nil; child = child.NextSibling() {
			span += string(child.(*ast.Text).Segment.Value(source))
		}
		p.spans = append(p.spans, span)
	}
}

func (p *docPage) addBlock(lines *text.Segments, language string) {
	b := &docBlock{line: 1 + strings.Count(p.source[:lines.At(0).Start], "\n"), language: language, text: string(lines.Value([]byte(p.source)))}
	p.blocks = append(p.blocks, b)
	switch {
	case !slices.Contains([]string{"", "sh", "bash", "shell", "console"}, language):
	case strings.HasPrefix(b.text, "$ "):
		for part := range strings.SplitSeq(b.text[2:], "\n$ ") {
			line, output, _ := strings.Cut(part, "\n")
			if commands := shellCommands(line, b.line); len(commands) > 0 {
				commands[len(commands)-1].output, b.commands = output, append(b.commands, commands...)
			}
		}
	default:
		b.commands = shellCommands(b.text, b.line)
	}
}

// shellCommands gives none for a text that the shell can't read.
func shellCommands(script string, line int) (commands []*docCommand) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	for _, statement := range file.Stmts {
		statement.Background = false // a script says what is started
		var printed strings.Builder
		_ = syntax.NewPrinter().Print(&printed, statement) // a Builder takes all
		commands = append(commands, &docCommand{line: line + int(statement.Pos().Line()) - 1, text: printed.String(), statement: statement})
	}
	return commands
}

// calls gives the words of each program that a command starts. A word that needs a variable is as it is written.
func (c *docCommand) calls() (calls [][]string) {
	for _, call := range c.callNodes() {
		var words []string
		for _, word := range call.Args {
			var printed strings.Builder
			_ = syntax.NewPrinter().Print(&printed, word) // a Builder takes all
			words = append(words, strings.Trim(printed.String(), `"'`))
		}
		calls = append(calls, words)
	}
	return calls
}

func (c *docCommand) callNodes() (calls []*syntax.CallExpr) {
	syntax.Walk(c.statement, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			calls = append(calls, call)
		}
		return true
	})
	return calls
}

func (c *docCommand) starts(program ...string) bool {
	return slices.ContainsFunc(c.calls(), func(words []string) bool { return slices.Equal(words[:min(len(words), len(program))], program) })
}

// take marks what a line of a script is about, and gives it.
func (p *docPage) take(verb, wanted string) (blocks []*docBlock, commands []*docCommand, err error) {
	switch verb {
	case "run", "fails", "start", "unrun":
		for _, b := range p.blocks {
			commands = append(commands, b.left(wanted)...)
		}
		if verb != "unrun" {
			commands = commands[:min(1, len(commands))]
		}
	default:
		blocks = slices.DeleteFunc(slices.Clone(p.blocks), func(b *docBlock) bool {
			return b.taken || !strings.Contains("```"+b.language+"\n"+b.text, wanted)
		})
		if len(blocks) > 1 && verb != "tested" {
			return nil, nil, fmt.Errorf("%s has %q in the blocks at lines %d and %d", p.path, wanted, blocks[0].line, blocks[1].line)
		}
	}
	if len(blocks)+len(commands) == 0 {
		return nil, nil, fmt.Errorf("%s has no %q that is left", p.path, wanted)
	}
	for _, b := range blocks {
		b.taken, commands = true, append(commands, b.left("")...)
		if verb == "block" && len(commands) == 0 {
			err = errors.New("the block has no command to run")
		}
	}
	for _, c := range commands {
		c.taken = true
	}
	return blocks, commands, err
}

func (b *docBlock) left(prefix string) []*docCommand {
	return slices.DeleteFunc(slices.Clone(b.commands), func(c *docCommand) bool { return c.taken || !strings.HasPrefix(c.text, prefix) })
}
