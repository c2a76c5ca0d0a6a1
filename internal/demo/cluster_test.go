package demo

import (
	"bytes"
	"database/sql"
	"encoding/csv"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"crowdpick/internal/model"
)

func TestSimulatedClusterPicksInAnAwkwardFolder(t *testing.T) {
	d := start(t, Options{Dir: filepath.Join(t.TempDir(), `O'Neil "试 用"`), Headless: true})
	queue := must(d.api.Queues(t.Context(), model.QueueFilter{Queue: "app_picks"}))(t).Items[0]
	if !queue.Simulated || !slices.Equal(queue.Projects, []string{"demo_1", "demo_2"}) {
		t.Errorf("got %+v", queue)
	}

	pkg := pick(t, d, len(d.rules)-1)
	if execution := pkg.Attempts[0].Execution; execution == nil || execution.ExecID == 0 {
		t.Fatalf("it did not run on the cluster: %+v", pkg.Attempts)
	}
	var file bytes.Buffer
	if err := d.api.Download(t.Context(), pkg, &file); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, record := range must(csv.NewReader(&file).ReadAll())(t)[1:] {
		got = append(got, record[0])
	}
	slices.Sort(got)
	db := must(sql.Open("sqlite", d.folder.path(clusterFile)))(t)
	defer db.Close()
	want := column(t, db, fmt.Sprintf(`SELECT user_id FROM app_events WHERE user_id %% %d > 0 GROUP BY user_id
		HAVING SUM(event = 'add_to_cart') > 0 AND SUM(event = 'checkout') = 0`, blacklistedEvery))
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("the package's %d people are not the query's %d", len(got), len(want))
	}
}
