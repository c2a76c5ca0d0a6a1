package azsim

import (
	"maps"
	"sync"
)

type faults struct {
	full, databaseAway bool
	next               submitFault
}

// submitFault is what befalls one submit.
type submitFault struct {
	loseRequest, loseReply bool
	hold                   chan struct{}
}

// Execution is a run as it stands.
type Execution struct {
	ID                    int64
	Project, Flow, Status string
	// Parameters are the flow overrides that it was submitted with.
	Parameters map[string]string
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Executions lists every run, oldest first.
func (s *Server) Executions() (all []Execution) {
	s.locked(func() {
		for _, r := range s.runs {
			all = append(all, Execution{r.id, r.project.name, r.flow, r.status, maps.Clone(r.parameters)})
		}
	})
	return all
}

// Calls counts the requests that reached the handler of one ajax or action value, such as "executeFlow" or "login".
func (s *Server) Calls(name string) (n int) {
	s.locked(func() { n = s.calls[name] })
	return n
}

// DropSessions ends every session.
func (s *Server) DropSessions() { s.locked(func() { clear(s.sessions) }) }

// Down stops the web server, so that connections are refused and sessions are lost. Runs go on.
func (s *Server) Down() {
	s.locked(func() {
		if s.web != nil {
			// The server knows of its listener only once it is serving.
			_ = s.listener.Close()
			_ = s.web.Close()
		}
		s.web = nil
		clear(s.sessions)
	})
}

// Up listens again at the same address.
func (s *Server) Up() (err error) {
	s.locked(func() {
		if err = s.life.Err(); err == nil && s.web == nil {
			err = s.listen(s.addr)
		}
	})
	return err
}

// SetQueueFull has submits turned away with execid -1 and no error.
func (s *Server) SetQueueFull(full bool) { s.locked(func() { s.faults.full = full }) }

// SetDatabaseAway has every execution reported as unknown.
func (s *Server) SetDatabaseAway(away bool) { s.locked(func() { s.faults.databaseAway = away }) }

// SetLocked locks or unlocks a flow of a project that exists. Submits of a locked one get execid -1 and no error.
func (s *Server) SetLocked(project, flow string, locked bool) {
	s.locked(func() {
		if p := s.projects[project]; p != nil {
			p.locked[flow] = locked
		}
	})
}

// LoseNextSubmit has the next submit's connection cut before anything is done.
func (s *Server) LoseNextSubmit() { s.locked(func() { s.faults.next.loseRequest = true }) }

// LoseNextReply has the next submit carried out, and its connection cut in the place of a reply.
func (s *Server) LoseNextReply() { s.locked(func() { s.faults.next.loseReply = true }) }

// HoldNextReply has the next submit carried out, and its reply kept back until release is called.
func (s *Server) HoldNextReply() (release func()) {
	hold := make(chan struct{})
	s.locked(func() { s.faults.next.hold = hold })
	return sync.OnceFunc(func() { close(hold) })
}

// Kill cancels a run as Azkaban's own pages would, and reports whether it was running.
func (s *Server) Kill(id int64) (running bool) {
	s.locked(func() { running = id > 0 && id <= int64(len(s.runs)) && s.runs[id-1].kill() })
	return running
}
