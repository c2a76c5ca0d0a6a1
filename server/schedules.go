package server

func (s *Server) scheduleRoutes() []route {
	return []route{
		{get, "/api/packageSchedule/list", viewer, serve(s.schedules.List)},
		{get, "/api/packageSchedule/detail", viewer, serve(s.schedules.Detail)},
		{post, "/api/packageSchedule/preview", viewer, serve(s.schedules.Preview)},
		{post, "/api/packageSchedule/generate", operator, serve(s.schedules.Add)},
		{post, "/api/packageSchedule/update", operator, serve(s.schedules.Update)},
		{post, "/api/packageSchedule/pause", operator, serve(s.schedules.Pause)},
		{post, "/api/packageSchedule/resume", operator, serve(s.schedules.Resume)},
		{post, "/api/packageSchedule/delete", operator, serve(s.schedules.Delete)},
		{post, "/api/packageSchedule/run", operator, serve(s.schedules.Run)},
	}
}
