package demo

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"
	"time"

	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
)

const (
	// openingPicks is more than there are slots, so that a queue forms.
	openingPicks = 8
	// clusterPicks is the same for the flow, whose sample is the last.
	clusterPicks = 3
	laterPicks   = 20
	trickleEvery = 25 * time.Second
)

//go:embed rules/*.json
var ruleFiles embed.FS

// The picks take turns at these.
var (
	teams      = []string{"growth", "retention", "客服"}
	priorities = []model.Priority{5, 5, 3, 8, 5}
)

// addRules saves each sample rule that an earlier run has not.
func (d *Demo) addRules(ctx context.Context, packageDir string) error {
	paths, err := fs.Glob(ruleFiles, "rules/*.json")
	if err != nil {
		return err
	}
	carrierPath, err := json.Marshal(path.Join(packageDir, carrierFile))
	if err != nil {
		return err
	}
	for _, file := range paths {
		rule, err := d.addRule(ctx, file, carrierPath)
		if err != nil {
			return fmt.Errorf("cannot add the sample %s: %w", file, err)
		}
		d.rules = append(d.rules, rule)
	}
	return nil
}

func (d *Demo) addRule(ctx context.Context, file string, carrierPath json.RawMessage) (model.Rule, error) {
	text, err := ruleFiles.ReadFile(file)
	if err != nil {
		return model.Rule{}, err
	}
	// On a real FTP server the package folder is another.
	text = bytes.ReplaceAll(text, []byte(`"/packages/`+carrierFile+`"`), carrierPath)
	var sample model.AddRule
	if err := strictjson.Decode("", text, &sample); err != nil {
		return model.Rule{}, err
	}
	saved, err := d.api.Rules(ctx, model.RuleFilter{Search: sample.RuleName})
	if err != nil {
		return model.Rule{}, err
	}
	if at := slices.IndexFunc(saved.Items, func(rule model.Rule) bool { return rule.RuleName == sample.RuleName }); at >= 0 {
		return saved.Items[at], nil
	}
	return d.api.AddRule(ctx, sample)
}

// Generate queues a pick of the first sample rule.
func (d *Demo) Generate(ctx context.Context) (model.Package, error) { return d.generate(ctx, 0) }

func (d *Demo) generate(ctx context.Context, turn int) (model.Package, error) {
	rule := d.rules[turn%len(d.rules)]
	request := model.Generate{RuleID: rule.RuleID, Operator: teams[turn%len(teams)], Priority: &priorities[turn%len(priorities)]}
	for number := 1; ; number++ {
		request.PackageName = fmt.Sprintf("%s #%d", rule.RuleName, number)
		_, taken, err := d.named(ctx, request.PackageName)
		if err != nil {
			return model.Package{}, err
		}
		if !taken {
			return d.api.Generate(ctx, request)
		}
	}
}

// KeepBusy starts pushes, fills the queues, and from then on adds a pick now and then, for some minutes or until Close.
func (d *Demo) KeepBusy(ctx context.Context) error {
	if err := d.showAlerts(ctx); err != nil {
		return err
	}
	// First, so that the upload which is refused is a pick's.
	calls, err := d.uploadCalls(ctx)
	if err != nil {
		return err
	}
	if err := d.pushCalls(ctx, calls.PackageCode); err != nil {
		return err
	}
	opening := make([]model.Package, openingPicks)
	for turn := range opening {
		if opening[turn], err = d.generate(ctx, turn); err != nil {
			return err
		}
	}
	for round := range clusterPicks {
		if _, err := d.generate(ctx, (round+1)*len(d.rules)-1); err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancel(ctx)
	var work sync.WaitGroup
	d.onClose(func() error {
		stop()
		work.Wait()
		return nil
	})
	work.Go(func() { d.trickle(ctx) })
	work.Go(func() {
		if err := d.showAudiences(ctx, opening[1].PackageCode); err != nil && ctx.Err() == nil {
			d.log.Warn("the demo left out some of its audiences", "error", err)
		}
	})
	work.Go(func() {
		if err := d.showRoutes(ctx); err != nil && ctx.Err() == nil {
			d.log.Warn("the demo makes no more events", "error", err)
		}
	})
	work.Go(func() {
		// The operator may have cancelled its pick.
		if err := d.showOffer(ctx, calls.PackageCode); err != nil && ctx.Err() == nil {
			d.log.Warn("the demo left out its schedule's run or its merge", "error", err)
		}
		// Only now, when the upload that is refused has been a pick's.
		if err := d.showPolicy(ctx); err != nil && ctx.Err() == nil {
			d.log.Warn("the demo left out its policy", "error", err)
		}
		if err := d.showLoads(ctx); err != nil && ctx.Err() == nil {
			d.log.Warn("the demo left out its loads", "error", err)
		}
		if err := d.showMessages(ctx); err != nil && ctx.Err() == nil {
			d.log.Warn("the demo left out its hourly run", "error", err)
		}
	})
	return nil
}

func (d *Demo) trickle(ctx context.Context) {
	for turn := range laterPicks {
		select {
		case <-ctx.Done():
			return
		case <-time.After(trickleEvery):
		}
		// The operator may have deleted the rule by now.
		if _, err := d.generate(ctx, openingPicks+turn); err != nil && ctx.Err() == nil {
			d.log.Warn("the demo left out a pick", "error", err)
		}
	}
}
