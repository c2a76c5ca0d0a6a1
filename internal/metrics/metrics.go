// Package metrics gathers what /metrics shows. Each part declares its own metrics on the server's
// Registry. A label's value must come from a small set, and never from a person's data.
package metrics

import (
	"errors"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"crowdpick/internal/model"
)

const prefix = "crowdpick_"

// Registry is the metrics of one server. It is safe for concurrent use.
type Registry struct {
	registry *prometheus.Registry
	failures Counter
}

// New makes a Registry with the metrics of the process.
func New() *Registry {
	r := &Registry{registry: prometheus.NewRegistry()}
	r.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	r.failures = r.Counter("failures_total", "Failed attempts and batches, by failure code.", "work", "code")
	return r
}

// Handler serves the metrics as Prometheus text.
func (r *Registry) Handler() http.Handler {
	return promhttp.HandlerFor(r.registry, promhttp.HandlerOpts{})
}

// Counter only grows, from 0 at each start.
type Counter struct{ vector *prometheus.CounterVec }

// Counter declares crowdpick_NAME.
func (r *Registry) Counter(name, help string, labels ...string) Counter {
	vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	r.registry.MustRegister(vector)
	return Counter{vector}
}

// Add counts an amount, if it is above zero, under one value for each label.
func (c Counter) Add(amount int64, values ...string) {
	c.vector.WithLabelValues(values...).Add(float64(max(amount, 0)))
}

// Failed counts a failure of some work, such as "pick", under its code.
func (r *Registry) Failed(work string, cause error) {
	code := "other"
	if failure, ok := errors.AsType[*model.Failure](cause); ok {
		code = string(failure.Code)
	}
	r.failures.Add(1, work, code)
}

// Scrape takes the gauges of one reading.
type Scrape struct{ out chan<- prometheus.Metric }

// Gauge reports crowdpick_NAME. labels holds a name and a value in turn.
func (s Scrape) Gauge(name, help string, value float64, labels ...string) {
	var names, values []string
	for i := 0; i < len(labels); i += 2 {
		names, values = append(names, labels[i]), append(values, labels[i+1])
	}
	s.out <- prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, names, nil), prometheus.GaugeValue, value, values...)
}

// Gauges has read report its gauges at each scrape. If it fails, so does the scrape.
func (r *Registry) Gauges(read func(Scrape) error) { r.registry.MustRegister(gauges(read)) }

type gauges func(Scrape) error

// Describe says nothing, which lets the gauges differ from scrape to scrape.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (read gauges) Collect(out chan<- prometheus.Metric) {
	if err := read(Scrape{out}); err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
}
