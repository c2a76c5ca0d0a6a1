package clustertest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

// awkward holds what SQL, Scala, CSV, Spark's variables and Azkaban's properties would each act on.
const awkward = `O'Neil "x" ${a} $(1) 北京`

const eventsTable = `Seq[(Long, String)]((3, "O'Neil \"x\" ${a} $(1) \u5317\u4eac"), (2, "O'Neil"), (1, "O'Neil \"x\" ${a} $(1) \u5317\u4eac")).
  flatMap(Seq.fill(2)(_)).toDF("user_id", "note").createOrReplaceTempView("events")
`

func TestRulesArePickedByTheRealJobOnSpark(t *testing.T) {
	t.Parallel()
	spark, ftp, dir := sparkKey(t, eventsTable), testenv.FTP(t, config.TLSNone), t.TempDir()
	binary, settings := filepath.Join(dir, "crowdpick"), filepath.Join(dir, "executor.toml")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "crowdpick").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	must(t, os.WriteFile(settings, []byte(executorConfig(ftp, spark)), 0o600))
	r := cluster{
		ftp: ftp, engine: model.EngineSpark, command: fmt.Sprintf("'%s' execute --config '%s'", binary, settings),
		sources: "[sources.events]\nflow = 'pick'\nkey = 'user_id'\ncolumns = { user_id = 'bigint', note = 'string' }\n",
	}.start(t)

	quoted := func(text string) string {
		encoded, err := json.Marshal(text)
		must(t, err)
		return string(encoded)
	}
	var codes []model.PackageCode
	for _, condition := range []string{
		`"ruleCondition": [{"conditionMap": {"Equal": {"note": ` + quoted(awkward) + `}}}]`,
		`"conditionType": "scala", "ruleCondition": ` + quoted("val wanted = "+quoted(awkward)+"\nspark.table(\"events\").where($\"note\" === wanted)"),
	} {
		code, err := r.generate(t.Context(), parseRule(t, `{"quotaCode": "events", "selectFields": ["user_id", "note"], "sortFields": ["user_id"], `+condition+`}`))
		must(t, err)
		codes = append(codes, code)
	}
	for _, code := range codes {
		got, err := r.records(t.Context(), code)
		if want := [][]string{{"1", awkward}, {"3", awkward}}; err != nil || !reflect.DeepEqual(got, want) {
			log, _ := r.JobLog(t.Context(), code, 0)
			t.Errorf("%s gives %q, %v; want %q\n%s", code, got, err, want, log.Text)
		}
	}
}
