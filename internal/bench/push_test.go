package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyEveryoneOncePasses(t *testing.T) {
	for ids, want := range map[string]string{
		"3 1 2":   "<nil>",
		"1 3":     "user_id 2 arrived 0 times",
		"1 2 3 3": "user_id 3 arrived 2 times",
		"1 2 3 4": "1 rows have a user_id that is not in the package",
	} {
		hook := &receiver{}
		_, _, err := hook.timed(3, func() error {
			body := `{"rows":[{"user_id":"` + strings.ReplaceAll(ids, " ", `"},{"user_id":"`) + `"}]}`
			hook.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
			return nil
		})
		if fmt.Sprint(err) != want {
			t.Errorf("%s: got %v", ids, err)
		}
	}
}
