package azsim

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

type project struct {
	id, version int
	name        string
	flows       map[string]flow
	locked      map[string]bool
}

// flow is a .flow file. Once loaded, each of its nodes comes after those that it depends on.
type flow struct {
	Config map[string]string `yaml:"config"`
	Nodes  []node            `yaml:"nodes"`
}

type node struct {
	Name      string            `yaml:"name"`
	Type      string            `yaml:"type"`
	Config    map[string]string `yaml:"config"`
	DependsOn []string          `yaml:"dependsOn"`
}

var (
	projectName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
	zipTypes    = []string{"application/zip", "application/x-zip-compressed", "application/octet-stream"}
)

func (s *Server) create(name, description string) object {
	refusal := ""
	switch {
	case !projectName.MatchString(name):
		refusal = "Project names must start with a letter, followed by any number of letters, digits, '-' or '_'."
	case description == "":
		refusal = "Description cannot be empty."
	case s.projects[name] != nil:
		refusal = "Project already exists."
	default:
		s.projects[name] = &project{id: len(s.projects) + 1, name: name, locked: map[string]bool{}}
		return object{"status": "success", "action": "redirect", "path": "manager?project=" + name}
	}
	return object{"status": "error", "message": refusal}
}

// upload is the one call whose failures have true statuses.
func (s *Server) upload(r *http.Request) answer {
	p := s.projects[r.FormValue("project")]
	if p == nil {
		return answer{status: http.StatusGone, json: failure("Installation Failed. Project '%s' doesn't exist.", r.FormValue("project"))}
	}
	file, header, err := r.FormFile("file")
	if err != nil {
		return answer{status: http.StatusBadRequest, json: failure("No file found.")}
	}
	defer file.Close()
	if !strings.HasSuffix(header.Filename, ".zip") || !slices.Contains(zipTypes, header.Header.Get("Content-Type")) {
		return answer{status: http.StatusBadRequest, json: failure("File type %s unrecognized.", header.Header.Get("Content-Type"))}
	}
	var flows map[string]flow
	archive, err := zip.NewReader(file, header.Size)
	if err == nil {
		flows, err = loadFlows(archive)
	}
	if err != nil {
		return answer{status: http.StatusInternalServerError, json: failure("Installation Failed.\n%v", err)}
	}
	p.flows = flows
	p.version++
	return answer{json: object{"projectId": strconv.Itoa(p.id), "version": strconv.Itoa(p.version)}}
}

func loadFlows(archive fs.FS) (map[string]flow, error) {
	var marker struct {
		Version float64 `yaml:"azkaban-flow-version"`
	}
	markers, _ := fs.Glob(archive, "*.project")
	if len(markers) != 1 || readYAML(archive, markers[0], &marker) != nil || marker.Version != 2 {
		return nil, errors.New("the zip's root must have one .project file, with azkaban-flow-version: 2.0")
	}
	flows := map[string]flow{}
	names, _ := fs.Glob(archive, "*.flow")
	for _, name := range names {
		var f flow
		err := readYAML(archive, name, &f)
		if err == nil {
			f.Nodes, err = inOrder(f.Nodes)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		flows[strings.TrimSuffix(name, ".flow")] = f
	}
	return flows, nil
}

func readYAML(archive fs.FS, name string, into any) error {
	text, err := fs.ReadFile(archive, name)
	if err != nil {
		return err
	}
	return yaml.Unmarshal(text, into)
}

func inOrder(nodes []node) (ordered []node, err error) {
	placed := map[string]bool{}
	for len(nodes) > 0 {
		i := slices.IndexFunc(nodes, func(n node) bool {
			return !placed[n.Name] && !slices.ContainsFunc(n.DependsOn, func(parent string) bool { return !placed[parent] })
		})
		if i < 0 {
			return nil, fmt.Errorf("node %q is named twice, is in a cycle or depends on an unknown one", nodes[0].Name)
		}
		placed[nodes[i].Name], ordered = true, append(ordered, nodes[i])
		nodes = slices.Delete(nodes, i, i+1)
	}
	return ordered, nil
}

func (s *Server) aboutProject(call string, r *http.Request) object {
	name, items := r.FormValue("project"), []object{}
	p := s.projects[name]
	if p == nil {
		return object{"project": name, "error": "Project " + name + " doesn't exist."}
	}
	if call == "fetchprojectflows" {
		for _, id := range slices.Sorted(maps.Keys(p.flows)) {
			items = append(items, object{"flowId": id})
		}
		return object{"project": name, "projectId": p.id, "flows": items}
	}
	id, from, length, total := r.FormValue("flow"), number(r, "start"), number(r, "length"), 0
	for _, run := range slices.Backward(s.runs) {
		if run.project != p || run.flow != id {
			continue
		}
		if total++; total > from && len(items) < length {
			items = append(items, object{
				"execId": run.id, "flowId": id, "projectId": p.id, "status": run.status, "submitUser": s.options.User,
				"submitTime": run.submitted, "startTime": run.started, "endTime": run.ended,
			})
		}
	}
	return object{"project": name, "projectId": p.id, "flow": id, "total": total, "from": from, "length": length, "executions": items}
}
