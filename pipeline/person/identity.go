package person

import (
	"slices"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
)

// identity is a value, and the accounts that have it today, unmasked.
type identity struct {
	value    string
	accounts []model.Account
	// userKey is what other sources call the userId of the profiles, if there are any.
	userKey string
}

func hasContacts(source config.Source) bool {
	for _, field := range source.Fields {
		if field.Kind == model.KindPhone || field.Kind == model.KindEmail {
			return true
		}
	}
	return false
}

// identify asks the sources that can tie keys, phones and emails together.
func (s *search) identify(value string) identity {
	who := identity{value: value}
	cfg := s.Config.Get()
	names := slices.DeleteFunc(cfg.SourceNames(), func(name model.QuotaCode) bool {
		return cfg.Sources[name].Flow != "" || !hasContacts(cfg.Sources[name])
	})
	if s.Selector().HasProfiles() {
		names, who.userKey = append(names, model.ProfileSource), cfg.PeopleKey(model.ProfileSource)
	}
	for _, name := range names {
		accounts, err := s.Selector().Accounts(s.ctx, name, value, s.workDir)
		if err != nil {
			s.note("the source %s could not be asked for the person's other keys, phones and emails: %v", name, err)
		} else if len(accounts) == selection.MaxPersonRows {
			s.note("%d or more in %s have this value, and only those are looked for; give a key to see one", len(accounts), name)
		}
		who.accounts = append(who.accounts, accounts...)
	}
	return who
}

// shared gives the one name of a key that the profiles and other sources spell differently.
func (who identity) shared(name string) string {
	if who.userKey != "" && name == model.ProfileKey {
		return who.userKey
	}
	return name
}

// keys gives the person's keys of a name.
func (who identity) keys(name string) (keys []string) {
	for _, account := range who.accounts {
		if strings.EqualFold(who.shared(account.Key.Name), who.shared(name)) && !slices.Contains(keys, account.Key.Value) {
			keys = append(keys, account.Key.Value)
		}
	}
	return keys
}

func (who identity) contacts(kind model.FieldKind) (values []string) {
	for _, account := range who.accounts {
		for _, contact := range account.Contacts {
			if contact.Kind == kind {
				values = append(values, contact.Value)
			}
		}
	}
	return values
}

// values gives all the person's keys, phones and emails.
func (who identity) values() []string {
	values := []string{who.value}
	for _, account := range who.accounts {
		values = append(values, account.Key.Value)
		for _, contact := range account.Contacts {
			values = append(values, contact.Value)
		}
	}
	return values
}

// in gives a test of whether a row of a package is the person's. Where it has their key, a phone or
// email that another account shares does not make that account's row theirs.
func (who identity) in(pkg model.Package, normalizer dedup.Normalizer) func(rows.Row) bool {
	sought := selection.NewSought(pkg.Columns, normalizer)
	sought.AddAnywhere(pkg.KeyField, who.value)
	keyed := false
	for at, column := range pkg.Columns {
		keys := who.keys(column.Name)
		sought.Add(at, keys...)
		keyed = keyed || len(keys) > 0
	}
	for at, column := range pkg.Columns {
		if !keyed {
			sought.Add(at, who.contacts(column.Kind)...)
		}
	}
	return sought.In
}
