package cli

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crowdpick/internal/config"
)

const exampleConfig = "../../config.toml"

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestExampleConfigShowsTheDefaults(t *testing.T) {
	dir := t.TempDir()
	example, err := config.Parse(readText(t, exampleConfig), dir)
	if err != nil {
		t.Fatal(err)
	}
	if defaults, _ := config.Parse("", dir); !reflect.DeepEqual(example, defaults) {
		t.Errorf("got %+v, want %+v", example, defaults)
	}
}

func TestExampleConfigAndManualHaveEveryKey(t *testing.T) {
	uncommented := regexp.MustCompile(`(?m)^# `).ReplaceAllString(readText(t, exampleConfig), "")
	for _, secret := range regexp.MustCompile(`"env:([A-Z_]+)"`).FindAllStringSubmatch(uncommented, -1) {
		t.Setenv(secret[1], fmt.Sprintf("%32s", secret[1])) // As long as an AES key.
	}
	if _, err := config.Parse(uncommented, t.TempDir()); err != nil {
		t.Fatal(err)
	}
	manual := readText(t, "../../docs/config.md")
	for _, key := range configKeys(reflect.TypeFor[config.Config]()) {
		if !regexp.MustCompile(`(?m)(^\[*|^\[\w+\.|\{ )` + key + `( =|[.\]])`).MatchString(uncommented) {
			t.Errorf("config.toml lacks %s", key)
		}
		if !regexp.MustCompile("[`.]\\[*" + key + "[`.\\]]").MatchString(manual) {
			t.Errorf("docs/config.md lacks %s", key)
		}
	}
}

func configKeys(section reflect.Type) (keys []string) {
	switch section.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return configKeys(section.Elem())
	case reflect.Struct:
		for field := range section.Fields() {
			if key := field.Tag.Get("toml"); key != "" {
				keys = append(append(keys, key), configKeys(field.Type)...)
			}
		}
	}
	return keys
}

func TestEveryCommandIsInTheManual(t *testing.T) {
	manual := readText(t, "../../docs/commands.md")
	for _, cmd := range rootCommand().Commands() {
		if !strings.Contains(manual, "`"+cmd.Name()+"`") {
			t.Errorf("docs/commands.md lacks %s", cmd.Name())
		}
	}
}

// The manual leaves verbs and flags to --help.
func TestHelpExplainsEveryVerbAndFlag(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Short == "" {
			t.Errorf("%s lacks a summary", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Usage == "" {
				t.Errorf("%s does not explain --%s", cmd.CommandPath(), flag.Name)
			}
		})
		for _, verb := range cmd.Commands() {
			check(verb)
		}
	}
	check(rootCommand())
}
