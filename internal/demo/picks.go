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
	"time"

	"crowdpick/internal/clock"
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
	return d.keepRule(ctx, sample)
}

// keepRule adds a rule, unless one has its name.
func (d *Demo) keepRule(ctx context.Context, sample model.AddRule) (model.Rule, error) {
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
	return d.queue(ctx, d.rules[turn%len(d.rules)], model.Generate{Operator: teams[turn%len(teams)], Priority: &priorities[turn%len(priorities)]})
}

// queue gives the package its rule's name, and the first number that is free.
func (d *Demo) queue(ctx context.Context, rule model.Rule, request model.Generate) (model.Package, error) {
	request.RuleID = rule.RuleID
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

// fillQueues asks for more picks than there are slots, here and on the cluster.
func (d *Demo) fillQueues(ctx context.Context) error {
	for turn := range openingPicks {
		if _, err := d.generate(ctx, turn); err != nil {
			return err
		}
	}
	for round := range clusterPicks {
		if _, err := d.generate(ctx, (round+1)*len(d.rules)-1); err != nil {
			return err
		}
	}
	return nil
}

// pickRefused queues an urgent pick whose first upload the embedded FTP server will refuse.
func (d *Demo) pickRefused(ctx context.Context) error {
	// The upload may begin before the answer is here.
	d.refusal.Lock()
	defer d.refusal.Unlock()
	pkg, err := d.queue(ctx, d.rules[1], model.Generate{Operator: teams[0], Priority: new(model.MaxPriority)})
	d.refusal.code, d.retried = pkg.PackageCode, pkg.PackageCode
	return err
}

func (d *Demo) awaitRetry(ctx context.Context) error { return d.awaitPick(ctx, d.retried) }

func (d *Demo) awaitPick(ctx context.Context, code model.PackageCode) error {
	pkg, err := d.api.Wait(ctx, code, func(model.Package) {})
	if err == nil && !pkg.PullStatus.Ready() {
		return fmt.Errorf("the pick of %s failed: %s", pkg.PackageName, pkg.Remark)
	}
	return err
}

// trickle keeps the screens alive for some minutes after the story.
func (d *Demo) trickle(ctx context.Context) {
	for turn := range laterPicks {
		if clock.Pause(ctx, trickleEvery); ctx.Err() != nil {
			return
		}
		// The operator may have deleted the rule by now.
		_, err := d.generate(ctx, openingPicks+turn)
		d.leftOut(ctx, "a pick", err)
	}
}
