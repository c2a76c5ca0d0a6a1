package queue

import (
	"fmt"
	"slices"

	"crowdpick/internal/model"
)

// names lists the configured queues, and any other in which a package still waits.
func (q *Queues) names() ([]model.QueueName, error) {
	names, err := q.store.QueuesWithWaiting()
	cfg := q.config.Get()
	for source := range cfg.Sources {
		names = append(names, cfg.QueueOf(source))
	}
	for _, flow := range cfg.FlowNames() {
		names = append(names, model.QueueName(flow))
	}
	names = append(names, model.OperationsQueue, model.QueueName(model.ProfileSource))
	slices.Sort(names)
	return slices.Compact(names), err
}

func (q *Queues) checkName(name model.QueueName) error {
	names, err := q.names()
	switch {
	case err != nil || slices.Contains(names, name):
		return err
	case name == "":
		return model.Invalid("queue", "is missing; \"crowdpick queue list\" shows the names")
	}
	return model.Errorf(model.CodeNotFound, "%s", model.Unknown("queue", name, names))
}

// List shows the queues by name.
func (q *Queues) List(filter model.QueueFilter) (model.List[model.Queue], error) {
	list := model.List[model.Queue]{Items: []model.Queue{}}
	limit, err := model.Page{Limit: filter.Limit}.Size()
	if err != nil {
		return list, err
	}
	names, err := q.names()
	if filter.Queue != "" {
		names, err = []model.QueueName{filter.Queue}, q.checkName(filter.Queue)
	}
	if err != nil {
		return list, err
	}
	for _, name := range names {
		queue, err := q.show(name, limit)
		if err != nil {
			return list, err
		}
		// Those of operations and of the profiles are listed only while there is something to see.
		if name != model.OperationsQueue && !q.config.Get().IsProfiles(model.QuotaCode(name)) || filter.Queue != "" || queue.Paused || queue.WaitingTotal+len(queue.Running)+len(queue.Retrying) > 0 {
			list.Items = append(list.Items, queue)
		}
	}
	return list, nil
}

func (q *Queues) show(name model.QueueName, limit int) (model.Queue, error) {
	queue, err := q.store.Queue(name, limit)
	if queue.Slots = q.slots(name); queue.Slots == 0 {
		queue.Blocked = fmt.Sprintf("%s is no longer in the config; put it back, or cancel these packages", name)
	} else if queue.WaitingTotal+len(queue.Running) > 0 {
		queue.Blocked = q.picker.Blocked(name).Why
	}
	flow, _ := q.config.Get().FlowOf(name)
	queue.Projects, queue.Simulated = flow.Projects, flow.Engine == model.EngineSQLite
	for i, entry := range queue.Running {
		queue.Running[i].Progress = q.picker.ProgressOf(entry.PackageCode, entry.Attempt)
	}
	return queue, err
}

// SetPaused pauses or resumes a queue. What is running goes on.
func (q *Queues) SetPaused(by string, name model.QueueName, paused bool) (model.Queue, error) {
	if err := q.checkName(name); err != nil {
		return model.Queue{}, err
	}
	if err := q.store.SetPaused(by, name, paused); err != nil {
		return model.Queue{}, err
	}
	return q.show(name, model.DefaultPageSize)
}
