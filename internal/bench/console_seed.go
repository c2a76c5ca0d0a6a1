package main

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"

	_ "modernc.org/sqlite" // The source that the packages wait for.

	"crowdpick/internal/client"
	"crowdpick/internal/model"
)

const consoleSections = `
[databases.bench]
driver = "sqlite"
dsn = "people.db"

[sources.user_info]
database = "bench"
key = "user_id"
`

func seededName(number int) string { return fmt.Sprintf("audience %06d", number) }

func createSource(ctx context.Context, dir string) error {
	db, err := sql.Open("sqlite", filepath.Join(dir, "people.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS user_info (user_id INTEGER PRIMARY KEY, age INTEGER)")
	return err
}

// seedPackages fills a paused queue a batch at a time, going on from what an earlier run left.
func seedPackages(ctx context.Context, api *client.Client, packages int) (model.RuleID, error) {
	if _, err := api.PauseQueue(ctx, "user_info"); err != nil {
		return 0, err
	}
	rules, err := api.Rules(ctx, model.RuleFilter{})
	if err != nil {
		return 0, err
	}
	if len(rules.Items) == 0 {
		spec := pickRule
		spec.SelectFields, spec.DistinctFields = []string{"user_id"}, nil
		rule, err := api.AddRule(ctx, model.AddRule{Rule: model.Rule{RuleSpec: spec}})
		if err != nil {
			return 0, err
		}
		rules.Items = append(rules.Items, rule)
	}
	overview, err := api.Overview(ctx)
	rule, have := rules.Items[0].RuleID, int(overview.Packages[model.PullQueueing])
	if have > packages {
		return 0, fmt.Errorf("an earlier run left %d packages, not %d; remove its console folders from --dir", have, packages)
	}
	for err == nil && have < packages {
		batch := model.OutGenerate{RuleID: rule, RequestID: seededName(have)}
		for range min(model.MaxBatch, packages-have) {
			have++
			batch.Packages = append(batch.Packages, model.BatchPackage{PackageName: seededName(have)})
		}
		_, err = api.OutGenerate(ctx, batch)
	}
	return rule, err
}
