package main

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"text/tabwriter"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func init() { scenarios["pick"] = pickScenario }

const (
	pickMemoryTargetMiB = 400
	// From largeTable rows on, dedup spills and may take twice the dump's time, and awk would need gigabytes.
	largeTable = 10_000_000
)

const pickSections = `
[databases.bench]
dsn = %q

[pick]
retry_max = 0

[sources.user_info]
database = "bench"
key = "user_id"
fields.mobile = { kind = "phone" }
fields.email = { kind = "email" }
`

var pickRule = model.RuleSpec{
	RuleName:       "adults",
	QuotaCode:      "user_info",
	ConditionType:  model.ConditionNormal,
	RuleCondition:  json.RawMessage(`[{"type": "UNION", "conditionMap": {"GreaterThanEqual": {"age": 18}}}]`),
	SelectFields:   []string{"user_id", "mobile", "email", "name", "city", "last_login"},
	DistinctFields: []string{"mobile"},
}

// pickScenario sets a whole pick, with dedup and upload, against the database's own client writing the same rows to a file.
func pickScenario(ctx context.Context, b *bench) error {
	schema, err := b.peopleSchema(ctx)
	if err != nil {
		return err
	}
	progress("warming the buffer pool")
	if _, err := b.rawDump(ctx, schema); err != nil {
		return err
	}
	var dumps, picks []time.Duration
	others, pickRatioTarget := b.otherWays(schema), 1.0
	if b.rows >= largeTable {
		others, pickRatioTarget = nil, 2
	}
	peak, err := b.withServer(ctx, fmt.Sprintf(pickSections, b.mysql.DSN(schema)), func(ctx context.Context, api *client.Client) error {
		rule, err := api.AddRule(ctx, model.AddRule{Rule: model.Rule{RuleSpec: pickRule}})
		if err != nil {
			return err
		}
		for round := 1; round <= b.rounds; round++ {
			dump, err := b.rawDump(ctx, schema)
			if err != nil {
				return err
			}
			pick, err := b.timedPick(ctx, api, model.Generate{RuleID: rule.RuleID, PackageName: fmt.Sprint("round ", round)}, b.firstOwners())
			if err != nil {
				return err
			}
			for _, other := range others {
				if err := other.run(ctx, b); err != nil {
					return err
				}
			}
			progress("round %d: raw dump %.2f s, crowdpick %.2f s", round, dump.Seconds(), pick.Seconds())
			dumps, picks = append(dumps, dump), append(picks, pick)
		}
		return nil
	})
	if err != nil {
		return err
	}

	ratio, mib := median(picks).Seconds()/median(dumps).Seconds(), float64(peak)/(1<<20)
	fmt.Printf("pick: %s rows, medians of %d rounds\n", display.Count(b.rows), b.rounds)
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "  raw dump\t%s\tno dedup, no upload\n", spread(dumps))
	for _, other := range others {
		fmt.Fprintf(out, "  %s\t%s\t%s\n", other.name, spread(other.times), other.remark)
	}
	fmt.Fprintf(out, "  crowdpick\t%s\tfrom generate to status 3\n", spread(picks))
	fmt.Fprintf(out, "  ratio\t%.2f×\ttarget %.1f×: %s\n", ratio, pickRatioTarget, verdict(ratio, pickRatioTarget))
	fmt.Fprintf(out, "  peak RssAnon\t%.0f MiB\ttarget %d MiB: %s\n", mib, pickMemoryTargetMiB, verdict(mib, pickMemoryTargetMiB))
	fmt.Fprintf(out, "  people\t%s\tin each round's file on FTP, with the package's checksum\n", display.Count(b.distinctMobiles()))
	return out.Flush()
}

// outcome is who must be in a package, and how many must have been excluded.
type outcome struct {
	holds            func(id int64) bool
	people, excluded int64
}

// firstOwners is the first owner of each mobile.
func (b *bench) firstOwners() outcome {
	return outcome{holds: func(id int64) bool { return id%10 != 0 }, people: b.distinctMobiles()}
}

func (b *bench) timedPick(ctx context.Context, api *client.Client, request model.Generate, want outcome) (time.Duration, error) {
	start := time.Now()
	pkg, err := api.Generate(ctx, request)
	if err != nil {
		return 0, err
	}
	if pkg, err = api.Wait(ctx, pkg.PackageCode, func(model.Package) {}); err != nil {
		return 0, err
	}
	took := time.Since(start)

	if pkg.PullStatus != model.PullSuccess {
		return 0, fmt.Errorf("the pick ended at status %d: %s", pkg.PullStatus, pkg.Remark)
	}
	if pkg.PeopleNumber != want.people || pkg.Counts.Dropped[model.DropExcluded] != want.excluded || pkg.Counts.Read != b.rows || !pkg.Counts.Balanced() {
		return 0, fmt.Errorf("the package has %d people (%s), not %d of %d with %d excluded",
			pkg.PeopleNumber, display.Funnel(pkg.Counts), want.people, b.rows, want.excluded)
	}
	if err := b.checkFile(pkg, want); err != nil {
		return 0, fmt.Errorf("%s on the FTP server: %w", pkg.FTPPath, err)
	}
	_, err = api.DeletePackage(ctx, pkg.PackageCode)
	return took, err
}

// checkFile reads the package straight from vsftpd's folder. It must hold each wanted person, once.
func (b *bench) checkFile(pkg model.Package, want outcome) error {
	file, err := os.Open(filepath.Join(b.ftp.Root, pkg.FTPPath))
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	records := csv.NewReader(bufio.NewReaderSize(io.TeeReader(file, sum), 1<<20))
	records.ReuseRecord, records.FieldsPerRecord = true, len(pickRule.SelectFields)
	if _, err := records.Read(); err != nil {
		return fmt.Errorf("the header: %w", err)
	}
	seen := make([]bool, b.rows+1)
	var people int64
	for ; ; people++ {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		id, _ := strconv.ParseInt(record[0], 10, 64)
		if id < 1 || id > b.rows || !want.holds(id) || seen[id] {
			return fmt.Errorf("user_id %q should not be there, or is there twice", record[0])
		}
		seen[id] = true
	}
	if people != want.people {
		return fmt.Errorf("it has %d people, not %d", people, want.people)
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != pkg.SHA256 {
		return fmt.Errorf("its checksum is %s, and the package's is %s", got, pkg.SHA256)
	}
	return nil
}
