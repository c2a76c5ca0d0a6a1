package server

func (s *Server) scheduleRoutes() []route { return nil }
