package server

import (
	"net/http"
	"strconv"

	"crowdpick/internal/metrics"
	"crowdpick/internal/model"
)

func (s *Server) declareMetrics() {
	s.refusals = s.metrics.Counter("api_refusals_total", "Requests that were refused, by error code.", "code")
	s.metrics.Gauges(s.statusGauges)
	s.metrics.Gauges(s.queueGauges)
	s.metrics.Gauges(s.healthGauges)
	s.metrics.Gauges(s.profileGauges)
}

func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request, _ model.Caller) error {
	s.metrics.Handler().ServeHTTP(w, r)
	return nil
}

func (s *Server) statusGauges(scrape metrics.Scrape) error {
	overview, err := s.store.Overview()
	for status, count := range overview.Packages {
		scrape.Gauge("packages", "Packages at each pullStatus.", float64(count), "pull_status", strconv.Itoa(int(status)))
	}
	for status, count := range overview.Pushes {
		scrape.Gauge("pushes", "Pushes at each pushStatus.", float64(count), "push_status", strconv.Itoa(int(status)))
	}
	scrape.Gauge("audiences_faulty", "Audiences that do not answer as they should.", float64(len(s.audiences.Checks())))
	scrape.Gauge("pushes_stuck", "Pushes that are held or failed for good, up to 50.", float64(len(overview.StuckPushes)))
	scrape.Gauge("results_set_aside", "Result or pending messages that could not be used.", float64(overview.SetAside))
	return err
}

func (s *Server) queueGauges(scrape metrics.Scrape) error {
	queues, err := s.queues.List(model.QueueFilter{Limit: 1})
	if err != nil {
		return err
	}
	for _, queue := range queues.Items {
		wait, err := s.store.LongestWait(queue.Queue)
		if err != nil {
			return err
		}
		name := string(queue.Queue)
		scrape.Gauge("queue_slots", "Slots of a queue.", float64(queue.Slots), "queue", name)
		scrape.Gauge("queue_running", "Picks running in a queue.", float64(len(queue.Running)), "queue", name)
		scrape.Gauge("queue_waiting", "Packages waiting in a queue.", float64(queue.WaitingTotal), "queue", name)
		scrape.Gauge("queue_oldest_wait_seconds", "How long a queue's oldest package has waited.", wait.Seconds(), "queue", name)
	}
	return nil
}

var healthValues = map[model.CheckState]float64{model.CheckFailed: 0, model.CheckWarning: 0.5, model.CheckOK: 1}

func (s *Server) healthGauges(scrape metrics.Scrape) error {
	// Two flows may share a project, and a series must not be repeated.
	worst := map[string]float64{}
	for _, check := range s.monitor.Checks() {
		if value, seen := worst[check.Name]; !seen || healthValues[check.State] < value {
			worst[check.Name] = healthValues[check.State]
		}
	}
	for name, value := range worst {
		scrape.Gauge("health", "A check of the Overview: 1 ok, 0.5 warning, 0 failed.", value, "check", name)
	}
	if certificate := s.loaded.Load().certificate; certificate != nil {
		scrape.Gauge("tls_expiry_timestamp_seconds", "When the certificate being served expires.", float64(certificate.Leaf.NotAfter.Unix()))
	}
	return nil
}
