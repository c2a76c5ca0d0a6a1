package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Spark gives a value for executor.spark: a small local spark-shell from SPARK_HOME, which listens
// only on loopback and keeps its files in a folder of the test's. With -short the test is skipped.
func Spark(t testing.TB) []string {
	t.Helper()
	if testing.Short() {
		t.Skip("Spark is slow to start, and -short is set")
	}
	home := os.Getenv("SPARK_HOME")
	shell, err := exec.LookPath(filepath.Join(home, "bin", "spark-shell"))
	if home == "" || err != nil {
		requireStarted(t, fmt.Errorf("%w: SPARK_HOME does not name a Spark; install Spark 4 and set it", errUnavailable))
	}
	_, err = findProgram("java", "default-jre-headless")
	requireStarted(t, err)
	dir := t.TempDir()
	// Short runs are over before the optimizing compiler pays.
	java := "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -Xms1g -XX:+UseSerialGC -XX:-UsePerfData -Djava.io.tmpdir=" + dir + " -Duser.home=" + dir
	command := []string{"env", "SPARK_HOME=" + home, "SPARK_LOCAL_IP=" + loopback, shell, "--master", "local[2]", "--driver-java-options", java}
	for _, setting := range []string{
		"spark.driver.host=" + loopback,
		"spark.ui.enabled=false",
		"spark.ui.showConsoleProgress=false",
		"spark.sql.shuffle.partitions=2",
		// On a few rows, planning again and generating code take longer than the query.
		"spark.sql.adaptive.enabled=false",
		"spark.sql.codegen.wholeStage=false",
		"spark.sql.codegen.factoryMode=NO_CODEGEN",
		"spark.sql.constraintPropagation.enabled=false",
		"spark.sql.ui.explainMode=simple",
		"spark.sql.catalogImplementation=in-memory",
		"spark.sql.warehouse.dir=" + filepath.Join(dir, "warehouse"),
		"spark.local.dir=" + dir,
	} {
		command = append(command, "--conf", setting)
	}
	return command
}
