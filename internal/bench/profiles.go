package main

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func init() { scenarios["profiles"] = profilesScenario }

const (
	threeConditionsSQL  = "SELECT COUNT(*) FROM user_info WHERE city = '北京' AND age BETWEEN 25 AND 40 AND last_login >= '2026-09-01'"
	threeConditionsTree = `{"logic":"and","conditions":[{"field":"city","operator":"eq","value":"北京"},
		{"field":"age","operator":"between","value":[25,40]},{"field":"last_login","operator":"geq","value":"2026-09-01"}]}`
	profileLinesSQL = `SELECT JSON_OBJECT('userId', user_id, 'tags', JSON_OBJECT('mobile', mobile, 'email', email, 'name', name,
		'city', city, 'age', age, 'score', score, 'last_login', last_login)) FROM user_info`

	countsPerRound     = 20
	countTargetRatio   = 50
	restartTarget      = 10 * time.Second
	profilesTargetPeak = 1536 << 20
)

// profileFigures are those of one server's life.
type profileFigures struct {
	start, firstCount, preview time.Duration
	counts                     []time.Duration
	peak                       int64
}

// profilesScenario sends the table of people as JSON Lines, sets a count beside MariaDB's, and restarts.
func profilesScenario(ctx context.Context, b *bench) error {
	schema, err := b.peopleSchema(ctx)
	if err != nil {
		return err
	}
	db, err := sql.Open("mysql", b.mysql.DSN(schema))
	if err != nil {
		return err
	}
	defer db.Close()
	var want int64
	var theirs []time.Duration
	for range b.rounds + 1 {
		began := time.Now()
		if err := db.QueryRowContext(ctx, threeConditionsSQL).Scan(&want); err != nil {
			return err
		}
		theirs = append(theirs, time.Since(began))
	}
	dir, err := os.MkdirTemp(b.scratch, "serve-")
	if err != nil {
		return err
	}
	empty, err := b.withServerIn(ctx, dir, "", func(ctx context.Context, api *client.Client) error {
		_, err := api.DeclareProfileTag(ctx, model.TagDeclaration{Name: "last_login", Type: model.TagTime})
		time.Sleep(2 * sampleEvery)
		return err
	})
	if err != nil {
		return err
	}
	progress("sending %s people", display.Count(b.rows))
	var sending time.Duration
	loaded, err := b.countProfiles(ctx, dir, want, func(ctx context.Context, api *client.Client) (err error) {
		sending, err = b.sendPeople(ctx, api, db)
		return err
	})
	if err != nil {
		return err
	}
	progress("restarting")
	restarted, err := b.countProfiles(ctx, dir, want, func(context.Context, *client.Client) error { return nil })
	if err != nil {
		return err
	}
	ours, baseline, peak := median(append(loaded.counts, restarted.counts...)), median(theirs[1:]), max(loaded.peak, restarted.peak)
	ratio := float64(baseline) / float64(ours)
	fmt.Printf("profiles: %s people with seven tags, of whom %s meet three conditions\n", display.Count(b.rows), display.Count(want))
	fmt.Printf("  update, as JSON Lines   %.1f s, %s lines/s\n", sending.Seconds(), display.Count(int64(float64(b.rows)/sending.Seconds())))
	fmt.Printf("  MariaDB's count         %s\n", spread(theirs[1:]))
	fmt.Printf("  /api/audience/count     %v, %.0f times faster (target %d: %s)\n", ours.Round(time.Microsecond), ratio, countTargetRatio, verdict(countTargetRatio, ratio))
	fmt.Printf("  the first after a start %v, which builds three indexes\n", restarted.firstCount.Round(time.Millisecond))
	fmt.Printf("  a rule's preview        %v\n", restarted.preview.Round(time.Millisecond))
	fmt.Printf("  restart until serving   %.2f s (target %v: %s)\n", restarted.start.Seconds(), restartTarget, verdict(restarted.start.Seconds(), restartTarget.Seconds()))
	fmt.Printf("  peak memory             %d MiB while updating, %d MiB after the restart (target %d MiB: %s)\n",
		loaded.peak>>20, restarted.peak>>20, profilesTargetPeak>>20, verdict(float64(peak), profilesTargetPeak))
	fmt.Printf("  bytes a person          %d at that peak, over an empty server's; on disk %d in the snapshot and %d in the log\n",
		(peak-empty)/b.rows, profileBytes(dir, "snapshot")/b.rows, profileBytes(dir, "*.log")/b.rows)
	return nil
}

func profileBytes(dir, pattern string) (size int64) {
	paths, _ := filepath.Glob(filepath.Join(dir, "data", "profiles", pattern)) // The patterns are valid.
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}

// sendPeople dumps the lines first, so that MariaDB takes no core from the server.
func (b *bench) sendPeople(ctx context.Context, api *client.Client, db *sql.DB) (time.Duration, error) {
	file, err := os.CreateTemp(b.scratch, "people-*.jsonl")
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	people, err := db.QueryContext(ctx, profileLinesSQL)
	if err != nil {
		return 0, err
	}
	defer people.Close()
	lines := bufio.NewWriter(file)
	for line := sql.RawBytes(nil); people.Next() && people.Scan(&line) == nil; {
		_, _ = fmt.Fprintf(lines, "%s\n", line) // Flush reports it.
	}
	if err := people.Err(); err != nil {
		return 0, err
	} else if err := lines.Flush(); err != nil {
		return 0, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	result, err := api.UpdateProfiles(ctx, io.NewSectionReader(file, 0, size))
	if err == nil && result.Changed != b.rows {
		err = fmt.Errorf("%d of %d people were taken: %v", result.Changed, b.rows, result.Errors)
	}
	return time.Since(began), err
}

// countProfiles starts a server, prepares it, and holds each count to MariaDB's.
func (b *bench) countProfiles(ctx context.Context, dir string, want int64, prepare func(context.Context, *client.Client) error) (figures profileFigures, err error) {
	began := time.Now()
	figures.peak, err = b.withServerIn(ctx, dir, "", func(ctx context.Context, api *client.Client) error {
		figures.start = time.Since(began)
		if err := prepare(ctx, api); err != nil {
			return err
		}
		for range 1 + b.rounds*countsPerRound {
			began = time.Now()
			got, err := api.CountAudience(ctx, json.RawMessage(threeConditionsTree))
			if figures.counts = append(figures.counts, time.Since(began)); err != nil {
				return err
			} else if got.Count != want || got.People != b.rows {
				return fmt.Errorf("counted %d of %d, and MariaDB %d of %d", got.Count, got.People, want, b.rows)
			}
		}
		figures.firstCount, figures.counts, began = figures.counts[0], figures.counts[1:], time.Now()
		rule := model.RuleSpec{RuleName: "three", QuotaCode: model.ProfileSource, ConditionType: model.ConditionUserDomain, RuleCondition: json.RawMessage(threeConditionsTree)}
		preview, err := api.Preview(ctx, model.PreviewRequest{Rule: &model.Rule{RuleSpec: rule}})
		if figures.preview = time.Since(began); err == nil && preview.Count != want {
			err = fmt.Errorf("the preview counted %d, and MariaDB %d", preview.Count, want)
		}
		return err
	})
	return figures, err
}
