package demo

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net"
	"net/http"
	"slices"
	"sync"

	"crowdpick/internal/model"
)

const (
	// One number in so many is busy at the first try, and one in so many is dead.
	busyEvery = 60
	deadEvery = 170
	// One batch in so many gets a 500.
	brokenEvery = 7

	maxBatchBytes = 8 << 20
)

// gateway is a webhook's receiver that behaves like an SMS gateway on a poor day, and sends nothing.
type gateway struct {
	mu sync.Mutex
	// answers holds what each batch was told, so that its repeat reaches nobody again.
	answers map[model.BatchID]gatewayAnswer
	batches int
	// delayed holds those who have met a busy line or a 500.
	delayed map[model.DeliveryID]setback
	// reached counts the messages to each number.
	reached map[string]int
}

type setback struct{ busy bool }

type message struct {
	DeliveryID model.DeliveryID `json:"deliveryId"`
	To         string           `json:"to"`
}

type gatewayAnswer struct {
	Failed []gatewayFailure `json:"failed,omitempty"`
}

type gatewayFailure struct {
	Index     int    `json:"index"`
	Reason    string `json:"reason"`
	Retryable bool   `json:"retryable"`
}

func newGateway() *gateway {
	return &gateway{answers: map[model.BatchID]gatewayAnswer{}, delayed: map[model.DeliveryID]setback{}, reached: map[string]int{}}
}

// simulateGateway starts a gateway on a free loopback port, and gives its URL.
func (d *Demo) simulateGateway() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("cannot start the simulated gateway: %w", err)
	}
	d.gateway = newGateway()
	routes := http.NewServeMux()
	routes.Handle("POST /send", d.gateway)
	routes.HandleFunc("POST /send/alert", d.receiveAlert)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: patience}
	go func() { _ = server.Serve(listener) }()
	d.onClose(server.Close)
	return "http://" + listener.Addr().String() + "/send", nil
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var batch struct {
		Rows []message `json:"rows"`
	}
	key := model.BatchID(r.Header.Get("Idempotency-Key"))
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBatchBytes)).Decode(&batch); err != nil || key == "" {
		http.Error(w, "send a batch of rows as JSON, with an Idempotency-Key", http.StatusBadRequest)
		return
	}
	answer, taken := g.take(key, batch.Rows)
	if !taken {
		http.Error(w, "the demo's gateway breaks down now and then, to show a retry", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

func (g *gateway) take(key model.BatchID, messages []message) (answer gatewayAnswer, taken bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if answer, repeated := g.answers[key]; repeated {
		return answer, true
	}
	// A retry is spared the 500, so that no push runs out of them.
	isRetry := slices.ContainsFunc(messages, func(m message) bool { _, found := g.delayed[m.DeliveryID]; return found })
	if g.batches++; g.batches%brokenEvery == 0 && !isRetry {
		for _, m := range messages {
			g.delayed[m.DeliveryID] = setback{}
		}
		return answer, false
	}
	for i, m := range messages {
		switch luck := crc32.ChecksumIEEE([]byte(m.To)); {
		case m.To == "":
			answer.Failed = append(answer.Failed, gatewayFailure{Index: i, Reason: "no number"})
		case luck%deadEvery == 1:
			answer.Failed = append(answer.Failed, gatewayFailure{Index: i, Reason: "dead number"})
		case luck%busyEvery == 0 && !g.delayed[m.DeliveryID].busy:
			g.delayed[m.DeliveryID] = setback{busy: true}
			answer.Failed = append(answer.Failed, gatewayFailure{Index: i, Reason: "line busy", Retryable: true})
		default:
			g.reached[m.To]++
		}
	}
	g.answers[key] = answer
	return answer, true
}
