package openapi

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"
)

// endpoints has a line for each route: its method, its path and what it does.
//
//go:embed endpoints.txt
var endpoints string

// descriptions gives what each route does, by its name. It fails unless endpoints.txt has just these routes.
func descriptions(routes []Route) (map[string]string, error) {
	unclaimed := map[string]string{}
	for line := range strings.Lines(endpoints) {
		if parts := strings.SplitN(strings.TrimSpace(line), " ", 3); len(parts) == 3 {
			unclaimed[parts[0]+" "+parts[1]] = parts[2]
		}
	}
	var faults []error
	byName := map[string]string{}
	for _, route := range routes {
		if byName[route.name()] = unclaimed[route.name()]; byName[route.name()] == "" {
			faults = append(faults, fmt.Errorf("internal/openapi/endpoints.txt lacks %s", route.name()))
		}
		delete(unclaimed, route.name())
	}
	for name := range unclaimed {
		faults = append(faults, fmt.Errorf("internal/openapi/endpoints.txt has %s, which is no route", name))
	}
	return byName, errors.Join(faults...)
}

func (r Route) name() string { return r.Method + " " + r.Path }
