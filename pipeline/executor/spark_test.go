package executor_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func TestSpark(t *testing.T) {
	t.Setenv("LC_ALL", "C")
	spark := testenv.Spark(t)
	r := newRig(t, model.EngineSpark)
	r.config.Executor.Spark = spark
	scala := func(code string) model.Payload {
		payload := r.payload("SELECT * FROM "+model.CodeView, "a")
		payload.Code = code
		return payload
	}
	t.Run("lists and drops", r.checkListsAndDrops)
	t.Run("values", func(t *testing.T) {
		cases := [][2]string{
			{"1e7D", "10000000"}, {"-1e-7D", "-0.0000001"}, {"0D", "0"}, {"1.1F", "1.1"}, {"double('NaN')", "NaN"},
			{"0.00000001BD", "0.00000001"}, {"12.50BD", "12.50"}, {"9007199254740993", "9007199254740993"}, {"NULL", ""},
			{"timestamp_seconds(0)", "1970-01-01 08:00:00"}, {"DATE'1992-02-29'", "1992-02-29"},
			{"array('a', 'b')", `"[""a"",""b""]"`}, {"'${a} ${java.home}'", "${a} ${java.home}"},
		}
		var selected, want []string
		for _, c := range cases {
			selected, want = append(selected, c[0]+" AS `a.b`"), append(want, c[1])
		}
		r.wantFile(t, r.payload("SELECT "+strings.Join(selected, ", "), selected...), 1, strings.Join(want, ",")+"\n")
	})
	t.Run("code", func(t *testing.T) {
		r.wantFile(t, scala("val city = \"北京\"\n\nval mark = udf((n: Long) => city + n)\nspark.range(2)\n  .select(mark($\"id\")) // last"), 2, "北京0\n北京1\n")
	})
	t.Run("failures", func(t *testing.T) {
		r.wantFailure(t, scala("val a = 1\nspark.rnge(a)"), "spark.compile", "line 2", "rnge is not a member")
		r.wantFailure(t, scala("42"), "spark.compile", "type mismatch", "Dataset")
		r.wantFailure(t, scala("spark.range(2).map { n =>"), "spark.compile")
		r.wantFailure(t, scala(`throw new IllegalStateException("no data for 13812345678")`), "IllegalStateException: no data for 138****5678")
		r.wantFailure(t, r.payload("SELECT nme FROM range(1)", "a"), "UNRESOLVED_COLUMN", "nme")
		if remark := r.wantFailure(t, r.payload("SELECT 1 / (id - 5) FROM range(9)", "a"), "DIVIDE_BY_ZERO"); strings.Contains(remark, "org.apache") {
			t.Errorf("the remark holds a stack: %s", remark)
		}
		r.wantFailure(t, scala("System.exit(0); spark.range(1)"), "spark.exited")
	})
}

func TestAShellThatDoesNothingIsNoSuccess(t *testing.T) {
	r := newRig(t, model.EngineSpark)
	r.config.Executor.Spark = []string{"sh", "-c", "echo JAVA_HOME is not set"}
	r.wantFailure(t, r.payload("SELECT 1", "a"), "spark.exited", "JAVA_HOME is not set")
	r.config.Executor.Spark = []string{filepath.Join(t.TempDir(), "spark-shell")}
	r.wantFailure(t, r.payload("SELECT 1", "a"), "spark.start", "check executor.spark")
}

func TestAStopEndsTheShellsChildren(t *testing.T) {
	r := newRig(t, model.EngineSpark)
	// The child holds a pipe open for as long as it lives.
	pipe := filepath.Join(t.TempDir(), "alive")
	must(t, syscall.Mkfifo(pipe, 0o600))
	r.config.Executor.Spark = []string{"sh", "-c", `sleep 3600 >"$0" & wait`, pipe}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- r.executor.Execute(ctx, r.payload("SELECT 1", "a")) }()
	alive, err := os.Open(pipe)
	must(t, err)
	defer alive.Close()
	stop()
	_, err = io.ReadAll(alive)
	must(t, err)
	if err := <-ended; err == nil || !strings.HasPrefix(r.lastReport(t).Remark, "executor.stopped") {
		t.Errorf("the job gives %v", err)
	}
}
