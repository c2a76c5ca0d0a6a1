package load

import (
	"slices"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

func TestSecretsAndWithheldContactsGoOnlyWhereTheyAreNamed(t *testing.T) {
	var read layout
	for _, column := range []model.Column{{Name: "user_id"}, {Name: "card", Kind: model.KindSecret}, {Name: "mobile", Kind: model.KindPhone, Withheld: true}} {
		read.fields = append(read.fields, field{Column: column})
	}
	for _, c := range []struct {
		fields map[string]string
		want   []string
	}{{nil, []string{"user_id"}}, {map[string]string{"a": "card", "b": "mobile"}, []string{"a", "b"}}} {
		m, err := newMapping(config.LoadSpec{To: config.LoadTo{Channel: "sync"}, Fields: c.fields}, read)
		if got := m.written.names(); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("with the fields %v, it writes %v (%v), want %v", c.fields, got, err, c.want)
		}
	}
}
