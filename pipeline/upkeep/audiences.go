package upkeep

import (
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/audience"
	"crowdpick/store"
)

func (i *inspection) checkAudiences() error {
	records, err := i.records.Audiences()
	for _, record := range records {
		if record.Live() {
			continue
		}
		problem := audience.CheckFile(i.Config.Get().Server.DataDir, record)
		if problem == nil {
			continue
		}
		// It may have switched since the snapshot.
		if now, err := i.latest.Audiences(); err != nil || slices.ContainsFunc(now, func(a store.Audience) bool { return a.File == record.File }) {
			i.report.Add("audience "+model.Quote(record.Name), problem.Error(), "start the server anew, which makes the file again of the package; if that is gone, put the file back from a backup")
		}
	}
	return err
}
