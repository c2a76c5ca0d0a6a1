package crashtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"crowdpick/internal/model"
)

// receiver is a webhook that honours Idempotency-Key. It fails some people on their first try.
type receiver struct {
	t       *testing.T
	mu      sync.Mutex
	seen    map[string]exchange
	failed  map[string]bool
	reached map[model.PushID][]string
	repeats int
}

type exchange struct{ request, answer []byte }

func newReceiver(t *testing.T) *receiver {
	return &receiver{t: t, seen: map[string]exchange{}, failed: map[string]bool{}, reached: map[model.PushID][]string{}}
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil || request.Method != http.MethodPost {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	key := request.Header.Get("Idempotency-Key")
	if earlier, repeated := r.seen[key]; !repeated {
		r.seen[key] = exchange{body, r.act(body)}
	} else if r.repeats++; !bytes.Equal(earlier.request, body) {
		r.t.Errorf("the key %q came again with another body", key)
	}
	_, _ = w.Write(r.seen[key].answer)
}

func (r *receiver) act(body []byte) (answer []byte) {
	var batch struct {
		PushID model.PushID
		Rows   []map[string]string
	}
	if err := json.Unmarshal(body, &batch); err != nil {
		r.t.Error(err)
	}
	var failed []string
	for i, row := range batch.Rows {
		if id := row["deliveryId"]; strings.HasSuffix(row["user_id"], "07") && !r.failed[id] {
			r.failed[id], failed = true, append(failed, fmt.Sprintf(`{"index":%d,"reason":"busy"}`, i))
		} else {
			r.reached[batch.PushID] = append(r.reached[batch.PushID], row["user_id"]+","+row["mobile"])
		}
	}
	return fmt.Appendf(nil, `{"failed":[%s]}`, strings.Join(failed, ","))
}
