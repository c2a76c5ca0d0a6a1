package server

import (
	"net/http"
	"testing"
)

func TestAnUploadWithAnUnreadableParameterIsRefused(t *testing.T) {
	t.Parallel()
	status, reply := start(t).post("/api/policy/uploadList?name=left&columns=user_id;mobile", "user_id,mobile\n32,13800000001\n")
	equal(t, "status", status, http.StatusBadRequest)
	contains(t, reply, "the query cannot be read")
}
