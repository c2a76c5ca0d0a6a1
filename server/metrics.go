package server

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"crowdpick/internal/model"
)

var (
	packagesMetric = prometheus.NewDesc("crowdpick_packages", "Packages at each pullStatus.", []string{"pull_status"}, nil)
	slotsMetric    = prometheus.NewDesc("crowdpick_queue_slots", "Slots of a queue.", []string{"queue"}, nil)
	runningMetric  = prometheus.NewDesc("crowdpick_queue_running", "Picks running in a queue.", []string{"queue"}, nil)
	waitingMetric  = prometheus.NewDesc("crowdpick_queue_waiting", "Packages waiting in a queue.", []string{"queue"}, nil)
)

func (s *Server) metrics() handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), prometheus.CollectorFunc(s.collect))
	text := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return func(w http.ResponseWriter, r *http.Request, _ model.Caller) error {
		text.ServeHTTP(w, r)
		return nil
	}
}

func (s *Server) collect(out chan<- prometheus.Metric) {
	overview, overviewErr := s.store.Overview()
	queues, queuesErr := s.queues.List(model.QueueFilter{Limit: 1})
	if err := errors.Join(overviewErr, queuesErr); err != nil {
		out <- prometheus.NewInvalidMetric(packagesMetric, err)
		return
	}
	gauge := func(metric *prometheus.Desc, value int, label string) {
		out <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, float64(value), label)
	}
	for status, count := range overview.Packages {
		gauge(packagesMetric, int(count), strconv.Itoa(int(status)))
	}
	for _, queue := range queues.Items {
		gauge(slotsMetric, queue.Slots, string(queue.Queue))
		gauge(runningMetric, len(queue.Running), string(queue.Queue))
		gauge(waitingMetric, queue.WaitingTotal, string(queue.Queue))
	}
}
