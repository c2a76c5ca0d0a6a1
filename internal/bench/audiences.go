package main

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/config"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func init() { scenarios["audiences"] = audiencesScenario }

const (
	audiencesOfAKind = 50
	lookupClients    = 4
	lookupsFor       = 2 * time.Second
	checkedLookups   = 200
	lookupTarget     = 2 * time.Millisecond
	lookupTargetRate = 0.5
)

// liveAudience gives the nth condition as a tree, and in SQL. Every fifth has a date that moves, far enough back for all to meet it.
func liveAudience(n int) (tree, where string) {
	city, age, since := []string{"北京", "上海", "广州", "南京", "武汉", "Milan"}[n%6], 18+n, fmt.Sprintf("2026-%02d-01", 1+n%9)
	where = fmt.Sprintf("city = '%s' AND age BETWEEN %d AND %d", city, age, age+20)
	if n%5 == 0 {
		since = "today-36500d"
	} else {
		where += " AND last_login >= '" + since + "'"
	}
	return fmt.Sprintf(`{"logic":"and","conditions":[{"field":"city","operator":"eq","value":%q},
		{"field":"age","operator":"between","value":[%d,%d]},{"field":"last_login","operator":"geq","value":%q}]}`, city, age, age+20, since), where
}

// fixedEvery is one person in how many the nth fixed audience has.
func fixedEvery(n int) int64 { return int64(5 + n) }

func (b *bench) publishAudiences(ctx context.Context, api *client.Client) error {
	for n := range audiencesOfAKind {
		keys := []byte("user_id\n0\n") // Nobody has this key, which keeps a small run's files from being empty.
		for key := fixedEvery(n); key <= b.rows; key += fixedEvery(n) {
			keys = append(strconv.AppendInt(keys, key, 10), '\n')
		}
		upload, err := api.Upload(ctx, "keys.csv", bytes.NewReader(keys), model.UploadOptions{KeyField: "user_id"})
		if err != nil {
			return err
		}
		pkg, err := api.SaveUpload(ctx, model.SaveUpload{UploadID: upload.UploadID, PackageName: fmt.Sprint("keys ", n)})
		if err != nil {
			return err
		}
		tree, _ := liveAudience(n)
		for kind, crowd := range map[string]model.Crowd{"fixed": {PackageCode: pkg.PackageCode}, "live": {Condition: json.RawMessage(tree)}} {
			spec := model.AudienceSpec{Name: model.AudienceName(fmt.Sprint(kind, n)), Crowd: crowd, Priority: n, Payload: fmt.Appendf(nil, `{"creative":%d}`, n)}
			if _, err := api.Publish(ctx, model.Audience{AudienceSpec: spec}); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkLookups holds some people's audiences to MariaDB's answer, and gives how many each has on average.
func (b *bench) checkLookups(ctx context.Context, api *client.Client, db *sql.DB) (float64, error) {
	total := 0
	for range checkedLookups {
		key := 1 + rand.Int64N(b.rows)
		var want, got []string
		for n := range audiencesOfAKind {
			var meets bool
			_, where := liveAudience(n)
			if err := db.QueryRowContext(ctx, fmt.Sprintf("SELECT %s FROM user_info WHERE user_id = %d", where, key)).Scan(&meets); err != nil {
				return 0, err
			}
			if meets {
				want = append(want, fmt.Sprint("live", n))
			}
			if key%fixedEvery(n) == 0 {
				want = append(want, fmt.Sprint("fixed", n))
			}
		}
		found, err := api.Lookup(ctx, model.ProfileRef{UserID: fmt.Sprint(key)})
		for _, audience := range found.Audiences {
			got = append(got, string(audience.Name))
		}
		slices.Sort(want)
		if slices.Sort(got); err != nil || !slices.Equal(got, want) {
			return 0, errors.Join(err, fmt.Errorf("person %d is in %v, and should be in %v", key, got, want))
		}
		total += len(got)
	}
	return float64(total) / checkedLookups, nil
}

// hammer times requests from each client, one after another. Answers are read and not decoded, as the clients share the server's cores.
func hammer(ctx context.Context, token string, url func() string) ([]time.Duration, error) {
	times, faults := make([][]time.Duration, lookupClients), make([]error, lookupClients)
	var clients sync.WaitGroup
	for n := range lookupClients {
		clients.Go(func() {
			own := &http.Client{Transport: &http.Transport{}}
			defer own.CloseIdleConnections()
			for end := time.Now().Add(lookupsFor); faults[n] == nil && time.Now().Before(end); {
				began := time.Now()
				faults[n] = fetch(ctx, own, token, url())
				times[n] = append(times[n], time.Since(began))
			}
		})
	}
	clients.Wait()
	return slices.Concat(times...), errors.Join(faults...)
}

func fetch(ctx context.Context, own *http.Client, token, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := own.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err = io.Copy(io.Discard, response.Body); response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	return err
}

type audienceFigures struct {
	health, lookups  []time.Duration
	start, breakdown time.Duration
	each             float64
}

func (b *bench) measureLookups(ctx context.Context, api *client.Client, dir string, figures *audienceFigures) error {
	token, err := config.ClientToken(filepath.Join(dir, "config.toml"))
	for round := 0; round < b.rounds && err == nil; round++ {
		health, healthErr := hammer(ctx, token, func() string { return api.Server() + "/healthz" })
		lookups, lookupErr := hammer(ctx, token, func() string { return fmt.Sprint(api.Server(), "/api/audience/lookup?userId=", 1+rand.Int64N(b.rows)) })
		figures.health, figures.lookups, err = append(figures.health, health...), append(figures.lookups, lookups...), errors.Join(healthErr, lookupErr)
	}
	began := time.Now()
	_, chartErr := api.Breakdown(ctx, model.BreakdownRequest{Tag: "city", Audience: "fixed0"})
	figures.breakdown = time.Since(began)
	return errors.Join(err, chartErr)
}

// audiencesScenario looks random people up among 100 audiences, in turns with /healthz, on a server that has restarted.
func audiencesScenario(ctx context.Context, b *bench) error {
	schema, err := b.peopleSchema(ctx)
	if err != nil {
		return err
	}
	db, err := sql.Open("mysql", b.mysql.DSN(schema))
	if err != nil {
		return err
	}
	defer db.Close()
	dir, err := os.MkdirTemp(b.scratch, "serve-")
	if err != nil {
		return err
	}
	progress("sending %s people, and publishing", display.Count(b.rows))
	filling, err := b.withServerIn(ctx, dir, "", func(ctx context.Context, api *client.Client) error {
		if _, err := api.DeclareProfileTag(ctx, model.TagDeclaration{Name: "last_login", Type: model.TagTime}); err != nil {
			return err
		} else if _, err := b.sendPeople(ctx, api, db); err != nil {
			return err
		}
		return b.publishAudiences(ctx, api)
	})
	if err != nil {
		return err
	}
	var figures audienceFigures
	began := time.Now()
	peak, err := b.withServerIn(ctx, dir, "", func(ctx context.Context, api *client.Client) (err error) {
		figures.start = time.Since(began)
		if figures.each, err = b.checkLookups(ctx, api, db); err != nil {
			return err
		}
		return b.measureLookups(ctx, api, dir, &figures)
	})
	if err != nil {
		return err
	}
	rate := func(times []time.Duration) string {
		return display.Count(int64(float64(len(times))/lookupsFor.Seconds())/int64(b.rounds)) + " a second, " + latencies(times)
	}
	ratio, p99 := float64(len(figures.lookups))/float64(len(figures.health)), percentile(figures.lookups, 99)
	fmt.Printf("audiences: %s people, each in %.1f of %d live and %[3]d fixed audiences; %d clients\n", display.Count(b.rows), figures.each, audiencesOfAKind, lookupClients)
	fmt.Printf("  /healthz              %s\n", rate(figures.health))
	fmt.Printf("  /api/audience/lookup  %s\n", rate(figures.lookups))
	fmt.Printf("  lookups               %.2f of that rate (target %.1f: %s), p99 %v (target %v: %s)\n",
		ratio, lookupTargetRate, verdict(lookupTargetRate, ratio), p99.Round(time.Microsecond), lookupTarget, verdict(p99.Seconds(), lookupTarget.Seconds()))
	fmt.Printf("  a breakdown by city   %v, of a fixed audience of a fifth of them\n", figures.breakdown.Round(time.Millisecond))
	fmt.Printf("  restart until serving %.2f s (target %v: %s)\n", figures.start.Seconds(), restartTarget, verdict(figures.start.Seconds(), restartTarget.Seconds()))
	fmt.Printf("  peak memory           %d MiB while filling, %d MiB after the restart (target %d MiB: %s)\n",
		filling>>20, peak>>20, profilesTargetPeak>>20, verdict(float64(max(filling, peak)), profilesTargetPeak))
	return nil
}
