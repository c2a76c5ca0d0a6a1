package server

import (
	"flag"
	"net/http"
	"os"
	"testing"

	"crowdpick/internal/openapi"
)

const openAPIFile = "../docs/openapi.json"

var writeOpenAPI = flag.Bool("write-openapi", false, "write "+openAPIFile+" anew")

func TestTheOpenAPIFileDescribesTheRouteTable(t *testing.T) {
	t.Parallel()
	var routes []openapi.Route
	for _, route := range start(t).server.routes() {
		h := route.handle
		described := openapi.Route{Method: route.method, Path: route.path, Role: route.role, Query: h.request, Reply: h.reply, Takes: h.takes, Gives: h.gives, Loose: h.loose}
		if route.method == http.MethodPost && (h.takes == "" || h.takes == openapi.Form) {
			described.Query, described.Body = nil, h.request
		}
		routes = append(routes, described)
	}
	want := must(openapi.Describe(routes, "../internal/model"))(t)
	if *writeOpenAPI {
		check(t, os.WriteFile(openAPIFile, want, 0o644))
	}
	if readFile(t, openAPIFile) != string(want) {
		t.Error("docs/openapi.json is out of date; run go test ./server -run OpenAPI -write-openapi")
	}
}
