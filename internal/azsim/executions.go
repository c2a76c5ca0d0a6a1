package azsim

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxConcurrent refuses a submit only once it is exceeded.
const maxConcurrent = 30

func (s *Server) executeFlow(r *http.Request) object {
	name, id := r.FormValue("project"), r.FormValue("flow")
	p := s.projects[name]
	if p == nil {
		return object{"project": name, "error": "Project '" + name + "' doesn't exist."}
	}
	reply := s.submit(p, id, r.Form)
	maps.Copy(reply, object{"project": name, "flow": id})
	return reply
}

func (s *Server) submit(p *project, id string, form url.Values) object {
	if _, ok := p.flows[id]; !ok {
		return failure("Flow '%s' cannot be found in project azkaban.project.Project@%x", id, p.id)
	}
	option := cmp.Or(form.Get("concurrentOption"), "skip")
	parameters := group(form, "flowOverride[")
	if len(parameters) > 0 && len(group(form, "runtimeProperty[")) > 0 {
		return failure("Error parsing flow options: flowOverride and runtimeProperty cannot be mixed")
	}
	if option == "pipeline" {
		return failure("Error parsing flow options: the simulator has no pipelines")
	}
	// The account is not an admin's.
	maps.DeleteFunc(parameters, func(key, _ string) bool {
		return key == "flowPriority" || key == "useExecutor" || strings.HasPrefix(key, "azkaban.flow") || strings.HasPrefix(key, "azkaban.job")
	})
	running, message := s.unfinished(p, id), ""
	switch {
	case p.locked[id]:
		return object{"execid": -1, "message": fmt.Sprintf("Flow %s for project %s is locked.", id, p.name)}
	case s.faults.full || s.life.Err() != nil:
		return object{"execid": -1, "message": fmt.Sprintf("Failed to submit %s for project %s. Azkaban has overrun its webserver queue capacity", id, p.name)}
	case len(running) > maxConcurrent:
		return object{"execid": -1, "error": fmt.Sprintf("Error submitting flow %s. Flow %[1]s has more than %d concurrent runs. Skipping", id, maxConcurrent)}
	case len(running) > 0 && option == "skip":
		return object{"execid": -1, "error": fmt.Sprintf("Error submitting flow %s. Flow %[1]s is already running. Skipping execution.", id)}
	case len(running) > 0:
		ids := strings.ReplaceAll(strings.Trim(fmt.Sprint(running), "[]"), " ", ",")
		message = fmt.Sprintf("Flow %s is already running with exec id %s. Will execute concurrently. \n", id, ids)
	}
	execID := s.launch(p, id, option, parameters)
	return object{"execid": execID, "message": fmt.Sprintf("%sExecution queued successfully with exec id %d", message, execID)}
}

// group gives the parameters with a prefix, each under what lies between that and its name's last character.
func group(form url.Values, prefix string) map[string]string {
	found := map[string]string{}
	for name := range form {
		if key, ok := strings.CutPrefix(name, prefix); ok && key != "" {
			found[key[:len(key)-1]] = form.Get(name)
		}
	}
	return found
}

func (s *Server) unfinished(p *project, flow string) (ids []int64) {
	for _, run := range s.runs {
		if run.project == p && run.flow == flow && run.ended == notYet {
			ids = append(ids, run.id)
		}
	}
	return ids
}

func (s *Server) getRunning(r *http.Request) object {
	p := s.projects[r.FormValue("project")]
	if p == nil {
		return failure("Project 'null' not found.")
	}
	if ids := s.unfinished(p, r.FormValue("flow")); len(ids) > 0 {
		return object{"execIds": ids}
	}
	return object{}
}

func (s *Server) aboutRun(call string, r *http.Request) object {
	id := number(r, "execid")
	if id < 1 || id > len(s.runs) || s.faults.databaseAway {
		return failure("Cannot find execution '%d'", id)
	}
	run := s.runs[id-1]
	switch call {
	case "fetchexecflow":
		return run.describe(s.options.User)
	case "flowInfo":
		return run.info()
	case "fetchExecJobLogs":
		return run.logOf(r.FormValue("jobId"), number(r, "offset"), number(r, "length"))
	}
	if !run.kill() {
		return failure("Execution %d of flow %s isn't running.", id, run.flow)
	}
	return object{}
}

func (p progress) describe(id string) object {
	return object{
		"id": id, "nestedId": id, "status": p.status, "attempt": p.attempt,
		"startTime": p.started, "endTime": p.ended, "updateTime": max(p.started, p.ended),
	}
}

func (r *run) describe(user string) object {
	nodes := []object{}
	for _, j := range r.jobs {
		described := j.describe(j.Name)
		described["type"] = j.Type
		if len(j.DependsOn) > 0 {
			described["in"] = j.DependsOn
		}
		nodes = append(nodes, described)
	}
	reply := r.progress.describe(r.flow)
	maps.Copy(reply, object{
		"execid": r.id, "project": r.project.name, "projectId": r.project.id, "flow": r.flow, "flowId": r.flow,
		"type": nil, "submitUser": user, "submitTime": r.submitted, "nodes": nodes,
	})
	return reply
}

func (r *run) info() object {
	if _, ok := r.project.flows[r.flow]; !ok {
		return failure("Error loading flow. Flow %s doesn't exist in %d", r.flow, r.id)
	}
	statuses := map[string]string{}
	for _, j := range r.jobs {
		statuses[j.Name] = j.status
	}
	return object{"flowParam": r.parameters, "concurrentOptions": r.option, "nodeStatus": statuses, "failureAction": "finishCurrent"}
}

// logOf gives whole characters only. Offset and length count the bytes before escaping.
func (r *run) logOf(name string, offset, length int) object {
	for _, j := range r.jobs {
		if j.Name != name {
			continue
		}
		from := min(max(offset, 0), len(j.log))
		to := from + min(max(length, 0), len(j.log)-from)
		for from < to && !utf8.RuneStart(j.log[from]) {
			from++
		}
		for to > from && to < len(j.log) && !utf8.RuneStart(j.log[to]) {
			to--
		}
		return object{"data": escapeHTML(string(j.log[from:to])), "offset": max(from, offset), "length": to - from}
	}
	return failure("Job %s doesn't exist in %d", name, r.id)
}

var entities = map[rune]string{'"': "&quot;", '&': "&amp;", '<': "&lt;", '>': "&gt;"}

// escapeHTML writes what is not ASCII as a number, as Java's escaper does.
func escapeHTML(text string) string {
	var out strings.Builder
	for _, letter := range text {
		if letter >= utf8.RuneSelf {
			out.WriteString("&#" + strconv.Itoa(int(letter)) + ";")
		} else {
			out.WriteString(cmp.Or(entities[letter], string(letter)))
		}
	}
	return out.String()
}
