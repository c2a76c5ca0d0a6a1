package intake

import (
	"context"
	"os"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/sheet"
)

// maxGuesses bounds the sets that are filled side by side.
const maxGuesses = 4

// opener reads a file from its start each time.
type opener func() (*table, error)

// openKeyed opens a table whose key, if it is only a guess, has been tried on every row.
// That is spared if the caller has a key of its own.
func (in *Intake) openKeyed(ctx context.Context, hasKey bool, open opener) (*table, error) {
	t, err := open()
	if err != nil || hasKey || len(t.keys) == 0 || t.keys[0].Repeats == sheet.RepeatsFreely {
		return t, err
	}
	key, err := in.firstSoundKey(ctx, t)
	if t.close(); err != nil {
		return nil, err
	}
	if t, err = open(); err == nil {
		t.key = key
	}
	return t, err
}

// firstSoundKey uses the table up.
func (in *Intake) firstSoundKey(ctx context.Context, t *table) (key int, err error) {
	guesses, fallback := t.keys, sheet.NoKey
	if at := slices.IndexFunc(t.keys, func(key sheet.Candidate) bool { return key.Repeats == sheet.RepeatsFreely }); at >= 0 {
		guesses, fallback = t.keys[:at], t.keys[at].At
	}
	guesses = guesses[:min(len(guesses), maxGuesses)]
	whole := &dedup.Judge{}
	// As plain columns, no row is set aside that other kinds would later let in.
	for at := range t.columns {
		t.columns[at].Kind, whole.Fields = model.KindPlain, append(whole.Fields, dedup.Field{At: at})
	}
	t.key = sheet.NoKey
	spoilt := make([]bool, len(guesses))
	err = in.withBudget(func(budget *dedup.Budget) error {
		sets := budget.NewSets(len(guesses) + 1)
		return t.each(ctx, func(row rows.Row) error {
			verdicts, err := whole.Add(sets[len(guesses)], []rows.Row{row})
			for i := 0; i < len(guesses) && err == nil; i++ {
				if value := row[guesses[i].At]; !spoilt[i] && len(value) > 0 {
					var isNew bool
					isNew, err = sets[i].Add(value)
					spoilt[i] = !isNew && (guesses[i].Repeats == sheet.RepeatsNever || verdicts[0] != dedup.Seen)
				}
			}
			return dedupFailure(err)
		}, func(*sheet.Problem) error { return nil })
	})
	if at := slices.Index(spoilt, false); at >= 0 {
		return guesses[at].At, err
	}
	return fallback, err
}

// withBudget lends the memory of dedup, and a folder to spill to.
func (in *Intake) withBudget(use func(*dedup.Budget) error) error {
	dir, err := os.MkdirTemp(in.config.Get().Server.WorkDir(), "keys-")
	if err != nil {
		return dedupFailure(err)
	}
	defer os.RemoveAll(dir)
	budget := dedup.NewBudget(dir, in.config.Get().Pick.DedupMemoryMiB<<20)
	defer budget.Close()
	return use(budget)
}

func dedupFailure(err error) error {
	if err == nil {
		return nil
	}
	return files.LocalFailure("dedup", err)
}
