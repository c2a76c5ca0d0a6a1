package store

import (
	"cmp"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// keptLoadRuns is how many earlier runs a load keeps beside its latest.
const keptLoadRuns = 19

// LoadPlan is what the store must know of a load's config.
type LoadPlan struct {
	Name model.LoadName `json:"name"`
	// Shape stands for what is read and written. A checkpoint and a watermark hold for one shape only.
	Shape string `json:"shape"`
	// When stands for its times.
	When string `json:"when,omitempty"`
	Live bool   `json:"live,omitempty"`
	// Sends is true if it writes to the outside.
	Sends bool `json:"sends,omitempty"`
}

// Checkpoint is where a run goes on.
type Checkpoint struct {
	// Cursor is in the reader's own words: all up to it is written.
	Cursor string `json:"cursor,omitempty"`
	// Until is the end of the batch that may be on its way.
	Until string `json:"until,omitempty"`
	// Watermark becomes the load's once the run has succeeded.
	Watermark string `json:"watermark,omitempty"`
}

// LoadRecord is the state of a load, with its latest run.
type LoadRecord struct {
	LoadPlan
	// Gone is true while the config lacks the load.
	Gone       bool          `json:"gone,omitempty"`
	Paused     bool          `json:"paused,omitempty"`
	Hold       string        `json:"hold,omitempty"`
	Next       time.Time     `json:"next,omitzero"`
	Watermark  string        `json:"watermark,omitempty"`
	Run        model.LoadRun `json:"run"`
	Checkpoint Checkpoint    `json:"checkpoint"`
	// Failures counts those in a row.
	Failures int `json:"failures,omitempty"`
}

// loadEntries lists the timer that a load in its present state must have. A run that falls due waits for the one before.
func loadEntries(load *LoadRecord) []entry {
	due := load.Next
	if load.Run.Open() {
		due = load.Run.NextRetryAt
	}
	if due.IsZero() || load.Paused || load.Gone {
		return nil
	}
	timer := Timer{Kind: TimerLoad, Due: due.UTC(), Load: load.Name}
	return []entry{timer.entry()}
}

func (t *txn) load(name model.LoadName) (*LoadRecord, error) {
	if data := t.get(bucketLoads, []byte(name)); data != nil {
		return decode[LoadRecord](data)
	}
	return &LoadRecord{LoadPlan: LoadPlan{Name: name}}, nil
}

func (t *txn) changeLoad(name model.LoadName, change func(*LoadRecord) error) (LoadRecord, error) {
	load, err := t.load(name)
	if err != nil {
		return LoadRecord{}, err
	}
	before := loadEntries(load)
	if err := change(load); err != nil {
		return LoadRecord{}, err
	}
	t.replaceEntries(before, loadEntries(load))
	t.put(bucketLoads, []byte(name), encode(*load))
	return *load, nil
}

func (s *Store) updateLoad(by string, name model.LoadName, change func(*txn, *LoadRecord) error) (LoadRecord, error) {
	return update(s, by, func(t *txn) (LoadRecord, error) {
		return t.changeLoad(name, func(load *LoadRecord) error { return change(t, load) })
	})
}

func (t *txn) announceLoad(load *LoadRecord, event model.Event, remark string) {
	t.announce(string(load.Name), model.Change{Kind: model.ChangeLoad, Event: event, Name: string(load.Name), Remark: remark})
}

func (t *txn) moveLoad(load *LoadRecord, event model.Event, remark string) error {
	run := &load.Run
	next, ok := run.Status.After(event)
	if !ok {
		return model.Errorf(model.CodeConflict, `load %s cannot be %s: the status of its latest run is %s; "crowdpick load run %[1]s" begins a new one`,
			load.Name, event, cmp.Or(run.Status, "none"))
	}
	run.Status, run.Remark, run.NextRetryAt, run.EndedAt = next, remark, time.Time{}, time.Time{}
	if !run.Open() {
		run.EndedAt = t.now
	}
	t.announceLoad(load, event, remark)
	return nil
}

func loadRunKey(name model.LoadName, run int) []byte {
	return slices.Concat(nameKey(name), numberKey(run))
}

// queueLoad begins a new run. A live load goes on where its last run stopped.
func (t *txn) queueLoad(load *LoadRecord, options model.LoadOptions) error {
	if last := load.Run; last.Run > 0 {
		last.NextRetryAt = time.Time{}
		t.put(bucketLoadRuns, loadRunKey(load.Name, last.Run), encode(last))
		t.remove(bucketLoadRuns, loadRunKey(load.Name, last.Run-keptLoadRuns))
	}
	load.Run, load.Failures = model.LoadRun{Run: load.Run.Run + 1, By: t.by, LoadOptions: options, QueuedAt: t.now}, 0
	if !load.Live {
		load.Checkpoint = Checkpoint{}
	}
	return t.moveLoad(load, model.EventQueued, "")
}

// Loads gives every load that the config has ever had, by name.
func (s *Store) Loads() ([]LoadRecord, error) { return viewEvery[LoadRecord](s, bucketLoads) }

// Load gives a load with so many of its runs, newest first.
func (s *Store) Load(name model.LoadName, most int) (load LoadRecord, runs []model.LoadRun, err error) {
	runs, err = view(s, func(t *txn) (runs []model.LoadRun, err error) {
		if load, err = found(t.load(name)); err != nil || load.Run.Run == 0 {
			return []model.LoadRun{}, err
		}
		runs = append(runs, load.Run)
		for _, data := range t.descending(bucketLoadRuns, nameKey(name), uint64(load.Run.Run)) {
			if len(runs) == most {
				break
			}
			run, err := decode[model.LoadRun](data)
			if err != nil {
				return nil, err
			}
			runs = append(runs, *run)
		}
		return runs, nil
	})
	return load, runs, err
}

// PlanLoad takes in a load that is new or changed in the config. next is its next due time, if its times have changed.
func (s *Store) PlanLoad(plan LoadPlan, next time.Time) (LoadRecord, error) {
	return s.updateLoad(model.BySystem, plan.Name, func(t *txn, load *LoadRecord) error {
		was, back := load.LoadPlan, load.Gone
		if load.LoadPlan, load.Gone = plan, false; was.When != plan.When || back {
			load.Next = next
		}
		if was.Shape == plan.Shape && !back {
			return nil
		}
		if was.Shape != plan.Shape && (!was.Live || !plan.Live) {
			load.Watermark, load.Checkpoint = "", Checkpoint{}
		}
		open := load.Run.Open()
		if open {
			if err := t.moveLoad(load, model.EventCancelled, "its config has changed"); err != nil {
				return err
			}
		}
		if plan.Live || open && !was.Live {
			return t.queueLoad(load, model.LoadOptions{})
		}
		return nil
	})
}

// DropLoad stops a load that has left the config. Its runs and its watermark stay, in case it comes back.
func (s *Store) DropLoad(name model.LoadName) (LoadRecord, error) {
	return s.updateLoad(model.BySystem, name, func(t *txn, load *LoadRecord) error {
		if load.Gone = true; !load.Run.Open() {
			return nil
		}
		return t.moveLoad(load, model.EventCancelled, "it is no longer in the config")
	})
}

func refusePaused(load *LoadRecord) error {
	if !load.Paused {
		return nil
	}
	return model.Errorf(model.CodeConflict, "load %s is paused; resume it first", load.Name)
}

// RunLoad queues a new run. It takes the place of a retry that is waiting.
func (s *Store) RunLoad(by string, request model.RunLoad) (LoadRecord, error) {
	return s.updateLoad(by, request.Name, func(t *txn, load *LoadRecord) error {
		if status := load.Run.Status; status == model.LoadQueued || status == model.LoadRunning {
			return model.Errorf(model.CodeConflict, "load %s is %s already; wait for it, or cancel it", load.Name, status)
		}
		return cmp.Or(refusePaused(load), t.queueLoad(load, request.LoadOptions))
	})
}

// RetryLoad lets a failed or cancelled run go on from its checkpoint.
func (s *Store) RetryLoad(by string, name model.LoadName) (LoadRecord, error) {
	return s.updateLoad(by, name, func(t *txn, load *LoadRecord) error {
		load.Failures = 0
		return cmp.Or(refusePaused(load), t.moveLoad(load, model.EventRetried, ""))
	})
}

// CancelLoad ends the latest run, or calls off its retry. What it has written stays.
func (s *Store) CancelLoad(by string, name model.LoadName) (LoadRecord, error) {
	return s.updateLoad(by, name, func(t *txn, load *LoadRecord) error { return t.moveLoad(load, model.EventCancelled, "") })
}

// PauseLoad stops a load at its checkpoint, and lets nothing of it start.
func (s *Store) PauseLoad(by string, name model.LoadName) (LoadRecord, error) {
	return s.updateLoad(by, name, func(t *txn, load *LoadRecord) error {
		t.pauseLoad(load, model.EventPaused)
		return nil
	})
}

func (t *txn) pauseLoad(load *LoadRecord, event model.Event) {
	if queued, runs := load.Run.Status.After(model.EventInterrupted); runs {
		load.Run.Status = queued
	}
	load.Paused = true
	t.announceLoad(load, event, load.Hold)
}

// ResumeLoad undoes a pause or a hold. The load is next due at next.
func (s *Store) ResumeLoad(by string, name model.LoadName, next time.Time) (LoadRecord, error) {
	return s.updateLoad(by, name, func(t *txn, load *LoadRecord) error {
		if load.Paused {
			load.Paused, load.Hold, load.Next = false, "", next
			t.announceLoad(load, model.EventResumed, "")
		}
		return nil
	})
}

// LoadDue handles a TimerLoad: it queues the retry that is due, or else a new run, after which next is due.
func (s *Store) LoadDue(timer Timer, next time.Time) error {
	_, err := s.updateLoad(model.BySystem, timer.Load, func(t *txn, load *LoadRecord) error {
		switch {
		case t.get(bucketTimers, timerKey(timer)) == nil:
			return nil
		case load.Run.Open():
			return t.moveLoad(load, model.EventRetried, load.Run.Remark)
		}
		load.Next = next
		return t.queueLoad(load, model.LoadOptions{})
	})
	return err
}

// holdLoads pauses those that write to the outside, after a restore.
func (t *txn) holdLoads(reason string) (err error) {
	for _, load := range every[LoadRecord](t, bucketLoads) {
		if !load.Sends || load.Paused || err != nil {
			continue
		}
		_, err = t.changeLoad(load.Name, func(load *LoadRecord) error {
			load.Hold = reason
			t.pauseLoad(load, model.EventHeld)
			return nil
		})
	}
	return err
}
