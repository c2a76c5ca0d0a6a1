package server

func (s *Server) intakeRoutes() []route { return nil }
