package server

import (
	"net/http"
	"reflect"

	"crowdpick/internal/model"
)

// handlerFunc answers a request that has been admitted. If it returns an error it has written nothing.
type handlerFunc func(w http.ResponseWriter, r *http.Request, caller model.Caller) error

// handler is a handlerFunc with what it takes and gives, from which docs/openapi.json is made.
type handler struct {
	run handlerFunc
	// request is the query or, of a POST without takes, the JSON body. reply is nil if it gives no JSON.
	request, reply reflect.Type
	// takes and gives are the media types of a body and a reply that are not JSON.
	takes, gives string
	loose        bool
}

const (
	jsonLines = "application/x-ndjson"
	anyBytes  = "application/octet-stream"
)

// byHand is a handler that reads and writes its JSON itself.
func byHand[Request, Reply any](run handlerFunc) handler {
	return handler{run: run, request: reflect.TypeFor[Request](), reply: reflect.TypeFor[Reply]()}
}

// giving is a handler whose reply is not JSON.
func giving[Query any](mediaType string, run handlerFunc) handler {
	return handler{run: run, request: reflect.TypeFor[Query](), gives: mediaType}
}

// taking marks a handler whose body is not JSON.
func (h handler) taking(mediaType string) handler {
	h.takes = mediaType
	return h
}
