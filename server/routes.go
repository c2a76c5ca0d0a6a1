package server

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gorilla/mux"

	"crowdpick/internal/model"
	"crowdpick/pipeline/unsubscribe"
)

type route struct {
	method string
	path   string
	// role is the least that the caller needs.
	role   model.Role
	handle handler
}

const (
	get, post        = http.MethodGet, http.MethodPost
	viewer, operator = model.RoleViewer, model.RoleOperator
	// anyone is the role of a route that needs no token.
	anyone model.Role = ""
)

func (s *Server) routes() []route {
	return []route{
		{get, "/healthz", anyone, byHand[struct{}, map[string]model.CheckState](s.healthz)},
		// The router tries routes in order, and a lookup cannot wait for that.
		{get, "/api/audience/lookup", model.RoleLookup, byHand[model.ProfileRef, model.Memberships](s.lookup)},
		{post, "/api/audience/lookup", model.RoleLookup, byHand[model.LookupRequest, model.List[model.Memberships]](s.lookupMany)},
		{get, "/metrics", viewer, giving[struct{}]("text/plain", s.serveMetrics)},
		{get, "/api/session", viewer, serve(s.session)},
		{get, "/api/overview", viewer, serve(s.overview)},
		{get, "/api/changes", viewer, giving[struct{}]("text/event-stream", s.changes)},
		{post, "/api/reload", model.RoleAdmin, serve(s.reload)},
		{get, "/api/audit/list", viewer, serve(s.auditLog)},
		{get, "/api/person/explain", viewer, serve(s.people.Explain)},

		{get, "/api/ruleManager/list", viewer, serve(s.listRules)},
		{get, "/api/ruleManager/detail", viewer, serve(s.rule)},
		{get, "/api/ruleManager/versions", viewer, serve(s.ruleVersions)},
		{post, "/api/ruleManager/add", operator, serve(s.rules.Add)},
		{post, "/api/ruleManager/update", operator, serve(s.rules.Update)},
		{post, "/api/ruleManager/delete", operator, serve(s.deleteRule)},
		{post, "/api/ruleManager/generate", operator, serve(s.generate)},
		{post, "/api/ruleManager/outGenerate", model.RoleSupplier, serve(s.rules.OutGenerate)},
		{post, "/api/ruleManager/check", operator, serve(s.rules.Check)},
		{post, "/api/ruleManager/preview", viewer, serve(s.rules.Preview)},

		{post, "/api/profile/update", model.RoleSupplier, byHand[struct{}, model.ProfileResult](s.updateProfiles).taking(jsonLines)},
		{post, "/api/profile/delete", operator, serve(s.eraseProfile)},
		{get, "/api/profile/detail", viewer, serve(s.profileDetail)},
		{get, "/api/profile/catalogue", viewer, serve(s.profileCatalogue)},
		{post, "/api/profile/declare", operator, serve(s.declareTag)},
		{post, "/api/profile/drop", operator, serve(s.dropTag)},
		{get, "/api/profile/feed", viewer, serve(s.profileFeed)},
		{post, "/api/audience/count", viewer, serve(s.countProfiles)},

		{get, "/api/source/list", viewer, serve(s.listSources)},
		{get, "/api/source/detail", viewer, serve(s.source)},
		{get, "/api/exclude/list", viewer, serve(s.listExclusions)},

		{get, "/api/packageManager/list", viewer, serve(s.listPackages)},
		{get, "/api/packageManager/detail", viewer, serve(s.pack)},
		{get, "/api/packageManager/sample", viewer, serve(s.packs.Sample)},
		{get, "/api/packageManager/download", operator, giving[model.DownloadRequest](anyBytes, s.download)},
		{get, "/api/packageManager/log", viewer, serve(s.picker.JobLog)},
		{post, "/api/packageManager/cancel", operator, serve(onPackage(s.store.Cancel))},
		{post, "/api/packageManager/retry", operator, serve(onPackage(s.store.Retry))},
		{post, "/api/packageManager/priority", operator, serve(s.setPriority)},
		{post, "/api/packageManager/delete", operator, serve(onPackage(s.store.DeletePackage))},
		{post, "/api/packageManager/cutPackage", operator, serve(s.packs.Cut)},
		{post, "/api/packageManager/mergePackage", operator, serve(s.packs.Merge)},
		{post, "/api/packageManager/excludePackage", operator, serve(s.packs.Exclude)},
		{post, "/api/packageManager/distinctPackage", operator, serve(s.packs.Distinct)},
		{post, "/api/packageManager/overlap", viewer, serve(s.packs.Overlap)},
		{post, "/api/packageManager/tag", operator, serve(s.packs.Tag)},
		{post, "/api/packageManager/transfer", operator, serve(s.packs.Transfer)},
		{post, "/api/packageManager/uploadPackage", operator, byHand[model.UploadOptions, model.Upload](uploadPackage(s.intake)).taking("multipart/form-data")},
		{post, "/api/packageManager/saveByUpload", operator, serve(s.intake.Save)},
		{post, "/api/packageManager/receive", model.RoleSupplier, serve(s.intake.Receive)},

		{get, "/api/packageSchedule/list", viewer, serve(s.schedules.List)},
		{get, "/api/packageSchedule/detail", viewer, serve(s.schedules.Detail)},
		{post, "/api/packageSchedule/preview", viewer, serve(s.schedules.Preview)},
		{post, "/api/packageSchedule/generate", operator, serve(s.schedules.Add)},
		{post, "/api/packageSchedule/update", operator, serve(s.schedules.Update)},
		{post, "/api/packageSchedule/pause", operator, serve(s.schedules.Pause)},
		{post, "/api/packageSchedule/resume", operator, serve(s.schedules.Resume)},
		{post, "/api/packageSchedule/delete", operator, serve(s.schedules.Delete)},
		{post, "/api/packageSchedule/run", operator, serve(s.schedules.Run)},

		{get, "/api/channel/list", viewer, serve(s.pushes.Channels)},
		{post, "/api/channel/resume", operator, serve(s.pushes.ResumeChannel)},
		{post, "/api/packageManager/setCrowd", operator, serve(s.pushes.SetCrowd)},
		{post, "/api/push/preview", viewer, serve(s.pushes.Preview)},
		{get, "/api/push/list", viewer, serve(s.pushes.List)},
		{get, "/api/push/detail", viewer, serve(s.pushes.Detail)},
		{get, "/api/push/details", viewer, serve(s.pushes.Details)},
		{get, "/api/push/export", operator, giving[model.ExportRequest](anyBytes, s.exportDetails)},
		{post, "/api/push/toPackage", operator, serve(s.pushes.Repack)},
		{post, "/api/push/reschedule", operator, serve(s.pushes.Reschedule)},
		{post, "/api/push/cancel", operator, serve(s.pushes.Cancel)},
		{post, "/api/push/pause", operator, serve(s.pushes.Pause)},
		{post, "/api/push/resume", operator, serve(s.pushes.Resume)},
		{post, "/api/push/retry", operator, serve(s.pushes.Retry)},
		{post, "/api/push/end", operator, serve(s.pushes.End)},
		{post, "/api/push/release", operator, serve(s.pushes.Release)},
		{post, "/api/push/test", operator, serve(s.pushes.Test)},
		{get, "/api/push/setAside", viewer, serve(s.pushes.SetAside)},
		{post, "/api/push/dismiss", operator, serve(s.pushes.Dismiss)},

		{post, "/api/policy/unsubscribe", model.RoleSupplier, serve(s.unsubscribes.Add)},
		{post, "/api/policy/resubscribe", operator, serve(s.unsubscribes.Undo)},
		{get, "/api/policy/unsubscribes", viewer, serve(s.unsubscribes.List)},
		{get, "/api/policy/lookup", viewer, serve(s.unsubscribes.LookUp)},
		{get, "/api/policy/sources", viewer, serve(s.unsubscribes.Sources)},
		{post, "/api/policy/uploadList", operator, byHand[model.UnsubscribeUpload, model.UnsubscribeSource](s.uploadUnsubscribes).taking(anyBytes)},
		{post, "/api/policy/deleteList", operator, serve(s.unsubscribes.DeleteList)},
		{get, unsubscribe.LinkPath, anyone, giving[linkQuery]("text/html", s.confirmUnsubscribe)},
		{post, unsubscribe.LinkPath, anyone, giving[linkQuery]("text/html", s.followUnsubscribe).taking("application/x-www-form-urlencoded")},

		{post, "/api/package/pushResult", model.RoleSupplier, serveLoosely(s.pushes.AnyResults)},
		{get, "/api/route/deliveries", viewer, serve(s.outputs.Deliveries)},
		{post, callbackPath, model.RoleExecutor, serveLoosely(s.picker.Callback)},

		{get, "/api/policy/list", viewer, serve(s.policies.List)},
		{get, "/api/policy/detail", viewer, serve(s.policies.Detail)},
		{post, "/api/policy/dryRun", viewer, serve(s.policies.DryRun)},
		{post, "/api/policy/save", operator, serve(s.policies.Save)},
		{post, "/api/policy/delete", operator, serve(s.policies.Delete)},

		{get, "/api/audience/list", viewer, serve(s.audiences.List)},
		{get, "/api/audience/detail", viewer, serve(s.audiences.Detail)},
		{post, "/api/audience/breakdown", viewer, serve(s.audiences.Breakdown)},
		{post, "/api/audience/publish", operator, serve(s.audiences.Publish)},
		{post, "/api/audience/delete", operator, serve(s.audiences.Delete)},

		{get, "/api/strategy/list", viewer, serve(s.strategies.List)},
		{get, "/api/strategy/detail", viewer, serve(s.strategies.Detail)},
		{get, "/api/strategy/versions", viewer, serve(s.strategies.Versions)},
		{get, "/api/strategy/diff", viewer, serve(s.strategies.Diff)},
		{post, "/api/strategy/replay", viewer, serve(s.strategies.Replay)},
		{post, "/api/strategy/add", operator, serve(s.strategies.Add)},
		{post, "/api/strategy/update", operator, serve(s.strategies.Update)},
		{post, "/api/strategy/delete", operator, serve(s.strategies.Delete)},
		{post, "/api/strategy/rollback", operator, serve(s.strategies.Rollback)},
		{post, "/api/strategy/batch", operator, serve(s.strategies.Batch)},
		{post, "/api/strategy/decide", model.RoleSupplier, serve(s.strategies.Decide)},
		{get, "/api/strategy/unknown", viewer, serve(s.unknown.List)},
		{post, "/api/strategy/unknown/dismiss", operator, serve(s.unknown.Dismiss)},
		{get, "/api/strategy/alert/list", viewer, serve(s.alerts.List)},
		{get, "/api/strategy/alert/lines", viewer, serve(s.alerts.Lines)},
		{get, "/api/strategy/alert/senders", viewer, serve(s.alerts.Senders)},
		{post, "/api/strategy/alert/set", operator, serve(s.alerts.Set)},
		{post, "/api/strategy/alert/test", operator, serve(s.alerts.Test)},

		{post, "/api/message/add", model.RoleSupplier, serveLoosely(s.hourly.Take)},
		{get, "/api/message/list", viewer, serve(s.hourly.Pending)},
		{post, "/api/message/discard", operator, serve(s.hourly.Discard)},
		{get, "/api/hourly/state", viewer, serve(s.hourly.State)},
		{get, "/api/hourly/list", viewer, serve(s.hourly.List)},
		{get, "/api/hourly/detail", viewer, serve(s.hourly.Detail)},
		{get, "/api/hourly/dropped", viewer, serve(s.hourly.Dropped)},
		{get, "/api/hourly/export", operator, giving[model.DroppedExport](anyBytes, s.exportDropped)},
		{post, "/api/hourly/run", operator, serve(s.hourly.RunNow)},
		{post, "/api/hourly/rerun", operator, serve(s.hourly.Rerun)},
		{post, "/api/hourly/pause", operator, serve(s.hourly.Pause)},
		{post, "/api/hourly/resume", operator, serve(s.hourly.Resume)},

		{get, "/api/route/list", viewer, serve(s.events.List)},
		{get, "/api/route/detail", viewer, serve(s.events.Detail)},
		{get, "/api/route/inputs", viewer, serve(s.events.Inputs)},
		{get, "/api/route/tail", viewer, serve(s.events.Tail)},
		{get, "/api/route/deadLetters", viewer, serve(s.events.DeadLetters)},
		{post, "/api/route/add", operator, serve(s.events.Add)},
		{post, "/api/route/update", operator, serve(s.events.Update)},
		{post, "/api/route/delete", operator, serve(s.events.Delete)},
		{post, "/api/route/pause", operator, serve(s.events.Pause)},
		{post, "/api/route/resume", operator, serve(s.events.Resume)},
		{post, "/api/route/test", operator, serve(s.events.Test)},
		{post, "/api/route/replay", operator, serve(s.events.Replay)},
		{post, "/api/route/discard", operator, serve(s.events.Discard)},
		{post, "/api/route/ingest", model.RoleSupplier, byHand[model.IngestRequest, model.Ingested](s.ingest).taking(jsonLines)},

		{get, "/api/data/backup", model.RoleAdmin, giving[struct{}]("application/gzip", s.backup)},
		{get, "/api/data/check", model.RoleAdmin, serve(s.checkData)},
		{get, "/api/data/retention", model.RoleAdmin, serve(s.tryRetention)},

		{get, "/api/load/list", viewer, serve(s.loads.List)},
		{get, "/api/load/detail", viewer, serve(s.loads.Detail)},
		{post, "/api/load/run", operator, serve(s.loads.Run)},
		{post, "/api/load/retry", operator, serve(s.loads.Retry)},
		{post, "/api/load/cancel", operator, serve(s.loads.Cancel)},
		{post, "/api/load/pause", operator, serve(s.loads.Pause)},
		{post, "/api/load/resume", operator, serve(s.loads.Resume)},

		{get, "/api/queue/list", viewer, serve(s.listQueues)},
		{post, "/api/queue/pause", operator, serve(s.setPaused(true))},
		{post, "/api/queue/resume", operator, serve(s.setPaused(false))},
	}
}

// executorRoutes are all that server.callback_listen serves.
func (s *Server) executorRoutes() []route {
	return slices.DeleteFunc(s.routes(), func(route route) bool { return !model.RoleExecutor.Covers(route.role) && route.role != anyone })
}

func (s *Server) router(routes []route) http.Handler {
	router := mux.NewRouter()
	methods := map[string]string{}
	var paths []string
	for _, route := range routes {
		methods[route.path], paths = strings.TrimPrefix(methods[route.path]+", "+route.method, ", "), append(paths, route.path)
		router.Handle(route.path, s.guarded(route)).Methods(route.method)
	}
	router.NotFoundHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.refuse(w, r, model.Errorf(model.CodeNotFound, "%s", model.Unknown("route", r.URL.Path, paths)))
	})
	router.MethodNotAllowedHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Allow", methods[r.URL.Path])
		s.refuse(w, r, model.Errorf(model.CodeWrongMethod, "%s takes %s, not %s", r.URL.Path, methods[r.URL.Path], r.Method))
	})
	return router
}

func (s *Server) guarded(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var caller model.Caller
		var err error
		if route.role != anyone {
			caller, err = s.loaded.Load().tokens.admit(r, route.role)
		}
		if err == nil {
			err = route.handle.run(w, r, caller)
		}
		if err != nil {
			s.refuse(w, r, err)
		}
	}
}
