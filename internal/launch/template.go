package launch

import (
	"errors"
	"fmt"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
)

// templateError says that the kernel that is wanted is a template, with no instance.
type templateError struct {
	error
	launched []string // the instances that the source's host code names
}

func (e *templateError) Unwrap() error { return e.error }

func newTemplateError(label, source string, templates []string) error {
	e := &templateError{}
	for _, name := range templates {
		e.launched = append(e.launched, kernel.Launches(source, name)...)
	}
	hint := fmt.Sprintf("name an instance: --name '%s<...>', with arguments for %s", templates[0], kernel.TemplateHead(source, templates[0]))
	if e.launched != nil {
		hint += "; the host's code has " + strings.Join(e.launched[:min(len(e.launched), 8)], ", ")
	}
	if e.launched == nil {
		e.launched = []string{templates[0] + "<>"} // all its arguments may have defaults
	}
	what := templates[0] + " is a template"
	if len(templates) > 1 {
		what += ", and so are " + strings.Join(templates[1:], ", ")
		e.launched = nil
	}
	e.error = errs.WithHint(fmt.Errorf("%s: %s", label, what), "%s", hint)
	return e
}

// withLaunchedInstance does some work on the kernel. If that is a template of which the source launches just one instance, it takes that one.
func withLaunchedInstance[T any](k *Kernel, work func() (T, error)) (T, error) {
	result, err := work()
	var template *templateError
	if !errors.As(err, &template) || len(template.launched) != 1 {
		return result, err
	}
	name := k.Program.Name
	k.Program.Name = template.launched[0]
	if result, err := work(); err == nil {
		return result, nil
	}
	k.Program.Name = name // its arguments are the host's own
	return result, err
}
