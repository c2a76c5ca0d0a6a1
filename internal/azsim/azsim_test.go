package azsim

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

const marker = "azkaban-flow-version: 2.0"

// user talks to a simulator as curl would.
type user struct {
	t *testing.T
	*Server
	session string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func logIn(t *testing.T, options Options) user {
	options.User, options.Password, options.Dir = "u", "pw", t.TempDir()
	server, err := Start(options)
	check(t, err)
	t.Cleanup(func() { _ = server.Close() })
	u := user{t: t, Server: server}
	u.session = u.field(u.post("/", "action=login&username=u&password=pw"), "session.id")
	u.says(u.post("/manager", "action=create&name=p&description=d"), `"status":"success"`)
	return u
}

// send gives the status and the body, which it compacts if it is JSON.
func (u user) send(method, path, body string, header ...string) string {
	u.t.Helper()
	request, err := http.NewRequestWithContext(u.t.Context(), method, u.URL()+path, strings.NewReader(body))
	check(u.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if len(header) > 0 {
		request.Header.Set(header[0], header[1])
	}
	response, err := http.DefaultClient.Do(request)
	check(u.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(u.t, err)
	if compact := new(bytes.Buffer); json.Compact(compact, text) == nil {
		text = compact.Bytes()
	}
	return fmt.Sprintf("%d %s", response.StatusCode, text)
}

func (u user) post(path, form string, header ...string) string {
	return u.send(http.MethodPost, path, form+"&session.id="+u.session, header...)
}

func (u user) field(reply, name string) string {
	var fields map[string]any
	check(u.t, json.Unmarshal([]byte(reply[len("200 "):]), &fields))
	return fmt.Sprint(fields[name])
}

func (u user) says(reply string, parts ...string) {
	u.t.Helper()
	for _, part := range parts {
		if !strings.Contains(reply, part) {
			u.t.Errorf("%s\nlacks %s", reply, part)
		}
	}
}

func (u user) upload(project, name, marker, flow string) string {
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for key, value := range map[string]string{"session.id": u.session, "ajax": "upload", "project": project} {
		check(u.t, parts.WriteField(key, value))
	}
	file, _ := parts.CreateFormFile("file", name)
	archive := zip.NewWriter(file)
	for name, text := range map[string]string{"a.project": marker, "f.flow": flow} {
		entry, _ := archive.Create(name)
		_, _ = io.WriteString(entry, text)
	}
	check(u.t, archive.Close())
	check(u.t, parts.Close())
	return u.send(http.MethodPost, "/manager", body.String(), "Content-Type", parts.FormDataContentType())
}

// start uploads the flow f and submits it.
func (u user) start(flow, overrides string) (execID string) {
	u.says(u.upload("p", "a.zip", marker, flow), `200 {"projectId":"1","version":"`)
	return u.field(u.post("/executor", "ajax=executeFlow&project=p&flow=f"+overrides), "execid")
}

func (u user) log(execID, job string) string {
	return html.UnescapeString(u.field(u.post("/executor", "ajax=fetchExecJobLogs&offset=0&length=99999&jobId="+job+"&execid="+execID), "data"))
}

func (u user) outcome(execID string) string {
	for tick := time.Tick(2 * time.Millisecond); ; <-tick {
		if reply := u.post("/executor", "ajax=fetchexecflow&execid="+execID); u.field(reply, "endTime") != "-1" {
			return u.field(reply, "status")
		}
	}
}

func oneJob(command string) string {
	return fmt.Sprintf("nodes: [{name: j, type: command, config: {command: %q}}]", command)
}

func TestLoginAndDeadSessions(t *testing.T) {
	u := logIn(t, Options{})
	const running = "ajax=getRunning&project=p&flow=f"
	u.says(u.post("/", "action=login&username=u&password=no"), `200 {"error":"Incorrect Login. Username/Password not found."}`)
	u.says(u.post("/", "action=login&username=u"), `200 {"error":"Incorrect Login."}`)
	u.says(u.post("/?password=pw", "action=login&username=u"), "200 Login error. Must pass username and password in request body")
	u.says(u.post("/executor", running), "200 {}")
	u.says(u.post("/executor", running, "Cookie", "azkaban.browser.session.id=stale"), "200 <!DOCTYPE html>")
	u.DropSessions()
	u.says(u.send(http.MethodGet, "/executor?"+running+"&session.id="+u.session, ""), `200 {"error":"session"}`)
	u.says(u.post("/executor", running, "X-Requested-With", "XMLHttpRequest"), `200 {"status":"error","message":"Invalid Session. Need to re-login","action":"login"}`)
	u.says(u.upload("p", "a.zip", marker, oneJob("x")), "200 Login error. Need username and password")
}

func TestBadRequests(t *testing.T) {
	u := logIn(t, Options{})
	u.says(u.post("/manager", "action=create&name=p&description=d"), `200 {"message":"Project already exists.","status":"error"}`)
	u.says(u.upload("q", "a.zip", marker, oneJob("x")), `410 {"error"`)
	u.says(u.upload("p", "a.tar", marker, oneJob("x")), `400 {"error"`)
	u.says(u.upload("p", "a.zip", `azkaban-flow-version: "2.0"`, oneJob("x")), `500 {"error"`)
	u.says(u.upload("p", "a.zip", marker, "nodes: [{name: j, dependsOn: [j]}]"), `500 {"error"`, "cycle")
	u.says(u.post("/executor", "ajax=fetchexecflow&execid=x"), "500 <html>")
	u.says(u.post("/executor", "ajax=executeFlow&project=p"), "500 <html>")
	u.says(u.post("/executor", "ajax=flowInfo&execid=5"), `200 {"error":"Cannot find execution '5'"}`)
}

func TestConcurrentRuns(t *testing.T) {
	u := logIn(t, Options{Run: func(ctx context.Context, _ Job) error { <-ctx.Done(); return nil }})
	const submit = "ajax=executeFlow&project=p&flow=f"
	u.start(oneJob("x"), "&flowOverride[a]=b+c&flowOverride[useExecutor]=1")
	u.says(u.post("/executor", "ajax=flowInfo&execid=1"), `"flowParam":{"a":"b c"}`)
	u.says(u.post("/executor", submit), `"execid":-1`, "Skipping execution.")
	for id := 2; id <= 31; id++ {
		u.says(u.post("/executor", submit+"&concurrentOption=ignore"), fmt.Sprintf(`"execid":%d,`, id), "Will execute concurrently.")
	}
	u.says(u.post("/executor", submit+"&concurrentOption=ignore"), `"execid":-1`, "more than 30 concurrent runs")
	u.says(u.post("/manager", "ajax=fetchFlowExecutions&project=p&flow=f&start=30&length=5"), `"execId":1,`, `"length":5`, `"total":31`)
	u.SetQueueFull(true)
	u.says(u.post("/executor", submit), `200 {"execid":-1,"flow":"f","message":"Failed to submit f`)
}

func TestCommandsRunWithoutAShell(t *testing.T) {
	u := logIn(t, Options{Env: []string{"OURS=1"}})
	id := u.start(`
config: {flow: from-flow, both: from-flow}
nodes:
  - {name: later, type: command, dependsOn: [j], config: {command: "false"}}
  - name: j
    type: command
    config:
      own: from-job
      env.NESTED: ${both}-$(7)
      command: printf <%s> "a b" 'c"d'e "" \x $HOME ; ${flow} ${both} ${own} ${azkaban.flow.execid}
      command.1: printenv NESTED OURS
      command.2: sh -c 'cat $JOB_PROP_FILE'
`, "&flowOverride[both]=override&flowOverride[own]=override&flowOverride[a+b]="+url.QueryEscape(" 北😀 YQ==\n#:\\"))
	u.says(u.outcome(id), "FAILED")
	u.says(u.log(id, "j"), `<a b><c"de><\x><$HOME><;><from-flow><override><from-job><1>`, "override-7\n1\n",
		"\n"+`a\ b=\ \u5317\uD83D\uDE00 YQ\=\=\n\#\:\\`+"\n")
	u.says(u.log(id, "later"), "exit status 1")
	u.says(u.field(u.post("/executor", "ajax=fetchExecJobLogs&offset=0&length=999&jobId=j&execid=1"), "data"), "&lt;%s&gt; &quot;a b&quot;")
	u.says(u.post("/executor", "ajax=cancelFlow&execid=1"), "Execution 1 of flow f isn't running.")
}

func TestOverrideIsExpandedToo(t *testing.T) {
	u := logIn(t, Options{})
	for value, cause := range map[string]string{"${nobody}": "nobody", "${v}": "circular", "$(a b)": "cannot be evaluated"} {
		id := u.start(oneJob("true"), "&flowOverride[v]="+url.QueryEscape(value))
		u.says(u.outcome(id)+u.log(id, "j"), "FAILED", cause)
	}
}

func TestKillSendsTermAndThenKill(t *testing.T) {
	u := logIn(t, Options{KillAfter: time.Second})
	id := u.start(oneJob(`sh -c 'trap "echo got\ it" TERM; echo is\ ready; while :; do sleep 0.01; done'`), "")
	for tick := time.Tick(2 * time.Millisecond); !strings.Contains(u.log(id, "j"), "is ready"); {
		<-tick
	}
	u.says(u.post("/executor", "ajax=cancelFlow&execid="+id), "200 {}")
	u.says(u.outcome(id)+u.log(id, "j"), "KILLED", "got it")
}
