package channel

import (
	"errors"
	htmltemplate "html/template"
	"io"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"crowdpick/internal/model"
)

const strictKeys = "missingkey=error"

// mailTemplate is a subject or a body. A nil one is empty.
type mailTemplate struct {
	key     string
	execute func(io.Writer, any) error
	// uses lists the fields that it names, in any branch.
	uses []string
}

func parseText(key, source string) (*mailTemplate, error) {
	if source == "" {
		return nil, nil
	}
	parsed, err := template.New(key).Option(strictKeys).Parse(source)
	if err != nil {
		return nil, err
	}
	t := &mailTemplate{key: key, execute: parsed.Execute}
	for _, part := range parsed.Templates() {
		t.collect(part.Root)
	}
	return t, nil
}

func parseHTML(key, source string) (*mailTemplate, error) {
	t, err := parseText(key, source)
	if t == nil {
		return nil, err
	}
	parsed, err := htmltemplate.New(key).Option(strictKeys).Parse(source)
	if err != nil {
		return nil, err
	}
	t.execute = parsed.Execute
	// Markup in which a value cannot be escaped is found only by the first run.
	if unsafe, ok := errors.AsType[*htmltemplate.Error](parsed.Execute(io.Discard, nil)); ok {
		return nil, unsafe
	}
	return t, nil
}

// collect notes .NAME, $.NAME and index . "NAME".
func (t *mailTemplate) collect(nodes ...parse.Node) {
	for _, node := range nodes {
		switch node := node.(type) {
		case *parse.ListNode:
			if node != nil {
				t.collect(node.Nodes...)
			}
		case *parse.ActionNode:
			t.collect(node.Pipe)
		case *parse.IfNode:
			t.collect(node.Pipe, node.List, node.ElseList)
		case *parse.WithNode:
			t.collect(node.Pipe, node.List, node.ElseList)
		case *parse.RangeNode:
			t.collect(node.Pipe, node.List, node.ElseList)
		case *parse.TemplateNode:
			t.collect(node.Pipe)
		case *parse.PipeNode:
			t.collectPipe(node)
		case *parse.FieldNode:
			t.uses = append(t.uses, node.Ident[0])
		case *parse.VariableNode:
			t.uses = append(t.uses, node.Ident[1:min(2, len(node.Ident))]...)
		}
	}
}

func (t *mailTemplate) collectPipe(pipe *parse.PipeNode) {
	if pipe == nil {
		return
	}
	for _, command := range pipe.Cmds {
		t.collect(command.Args...)
		if name, ok := command.Args[len(command.Args)-1].(*parse.StringNode); ok && command.Args[0].String() == "index" {
			t.uses = append(t.uses, name.Text)
		}
	}
}

func (t *mailTemplate) accepts(names []string) error {
	if t == nil {
		return nil
	}
	for _, name := range t.uses {
		if !slices.Contains(names, name) {
			return model.Invalid("channel", "its %s uses an %s", t.key, model.Unknown("field", name, names))
		}
	}
	// The values are long, so that a slice of one is in range.
	sample := make(map[string]string, len(names))
	for _, name := range names {
		sample[name] = strings.Repeat("0", maxAddressBytes)
	}
	if _, err := t.fill(sample); err != nil {
		return model.Invalid("channel", "its %s cannot be filled in: %v", t.key, err)
	}
	return nil
}

func (t *mailTemplate) fill(values map[string]string) (string, error) {
	if t == nil {
		return "", nil
	}
	var filled strings.Builder
	err := t.execute(&filled, values)
	return filled.String(), err
}
