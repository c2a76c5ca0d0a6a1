package operation

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

// buckets is how finely a cut by percent divides people: to a hundredth of a percent.
const buckets = 10_000

// CheckCut refuses a cut that no package with these columns could have. place names it in a request.
func CheckCut(place string, cut model.Cut, pkg model.Package) error {
	if err := model.OneOf(place+"by", "way", cut.By, model.CutWays); err != nil {
		return err
	}
	for key, belongs := range map[string]bool{
		"size":     cut.Size == 0 || cut.By == model.CutBySize,
		"parts":    cut.Parts == 0 || cut.By == model.CutByParts,
		"percents": cut.Percents == nil || cut.By == model.CutByPercent,
		"salt":     cut.Salt == "" || cut.By == model.CutByPercent,
		"field":    cut.Field == "" || cut.By == model.CutByPercent || cut.By == model.CutByField,
	} {
		if !belongs {
			return model.Invalid(place+key, "has no meaning in a cut by %s; remove it, or change \"by\"", cut.By)
		}
	}
	switch {
	case cut.By == model.CutBySize && cut.Size < 1:
		return model.Invalid(place+"size", "must say how many people a part has: 1 or more")
	case cut.By == model.CutByParts && (cut.Parts < 1 || cut.Parts > model.MaxParts):
		return model.Invalid(place+"parts", "must be from 1 to %d", model.MaxParts)
	case cut.By == model.CutByField && cut.Field == "":
		return model.Invalid(place+"field", "is missing; name the column whose values make the parts")
	case cut.By == model.CutByPercent:
		if _, err := bucketEnds(place, cut.Percents); err != nil {
			return err
		}
		if cut.Field == "" && personField(pkg) == "" {
			return model.Invalid(place+"field", "is missing, and package %s has no key, phone or email; name the column that identifies a person, or cut by parts", model.Quote(pkg.PackageName))
		}
	}
	if cut.Field == "" {
		return nil
	}
	column, err := findColumn(place+"field", pkg, cut.Field)
	if err == nil && cut.By == model.CutByField && column.Kind != model.KindPlain {
		return model.Invalid(place+"field", "%s is personal, and its values would name the parts; cut by another", model.Quote(cut.Field))
	}
	return err
}

// personField names the column that identifies a person, or is "". A hash of any other would group people by its value.
func personField(pkg model.Package) string {
	if key := keyOrOnlyColumn(pkg); key != "" {
		return key
	}
	for _, kind := range contactKinds {
		if columns := ofKind(pkg, kind); len(columns) > 0 {
			return columns[0].Name
		}
	}
	return ""
}

// bucketEnds gives, for each part, the first bucket after it.
func bucketEnds(place string, percents []float64) (ends []uint64, err error) {
	var total float64
	for _, percent := range percents {
		share := percent * buckets / 100
		if share < 0.5 || math.Abs(share-math.Round(share)) > 1e-6 {
			return nil, model.Invalid(place+"percents", "%v is not above 0 with at most two decimals; round it", percent)
		}
		total += math.Round(share)
		ends = append(ends, uint64(total))
	}
	if total != buckets || len(ends) > model.MaxParts {
		return nil, model.Invalid(place+"percents", "must be at most %d shares that add up to 100, and these add up to %v; nobody may be left over", model.MaxParts, total*100/buckets)
	}
	return ends, nil
}

func (e *Engine) planCut(ctx context.Context, cut *model.Cut, whole model.Package) (outputs []Output, err error) {
	if err := CheckCut("", *cut, whole); err != nil {
		return nil, err
	}
	count := int64(cut.Parts)
	switch cut.By {
	case model.CutBySize:
		if count = (max(whole.PeopleNumber, 1)-1)/cut.Size + 1; count > model.MaxParts {
			return nil, model.Invalid("size", "%d makes %d parts, and the limit is %d; choose a larger size", cut.Size, count, model.MaxParts)
		}
	case model.CutByPercent:
		count, cut.Field = int64(len(cut.Percents)), cmp.Or(cut.Field, personField(whole))
		cut.Salt = cmp.Or(cut.Salt, string(whole.RuleCode), string(whole.PackageCode))
	case model.CutByField:
		values, err := e.values(ctx, whole, cut.Field)
		for _, value := range values {
			outputs = append(outputs, like(whole, cmp.Or(value, "(empty)")))
		}
		return outputs, err
	}
	for number := range count {
		outputs = append(outputs, like(whole, strconv.FormatInt(number+1, 10)))
	}
	return outputs, nil
}

// values lists, in order, the different values of a column. A package of nobody has the empty one.
func (e *Engine) values(ctx context.Context, pkg model.Package, field string) ([]string, error) {
	at, seen := Place(pkg.Columns, field), map[string]bool{}
	err := files.EachPerson(ctx, e.files, pkg, func(row rows.Row) error {
		if !seen[string(row[at])] {
			seen[string(row[at])] = true
		}
		if len(seen) > model.MaxParts {
			return model.Invalid("field", "%s has over %d different values, which is the limit of parts; cut by another", model.Quote(field), model.MaxParts)
		}
		return nil
	})
	if len(seen) == 0 {
		seen[""] = true
	}
	return slices.Sorted(maps.Keys(seen)), err
}

func (j *job) cut(ctx context.Context, cut model.Cut, whole model.Package) error {
	partOf, err := j.cutter(ctx, cut, whole)
	if err != nil {
		return err
	}
	var number int64
	return j.batches(ctx, whole, func(batch []rows.Row) error {
		for _, row := range batch {
			// A file that has been altered fails at its end, and until then may have more rows or values.
			if err := j.keep(min(partOf(number, row), len(j.sinks)-1), row); err != nil {
				return err
			}
			number++
		}
		return nil
	})
}

// cutter gives the function that tells a row's part from its number, which counts from 0, and its fields.
func (j *job) cutter(ctx context.Context, cut model.Cut, whole model.Package) (func(number int64, row rows.Row) int, error) {
	at := Place(whole.Columns, cut.Field)
	switch cut.By {
	case model.CutBySize:
		return func(number int64, _ rows.Row) int { return int(number / cut.Size) }, nil
	case model.CutByParts:
		// The first parts have one more each.
		size, larger := whole.PeopleNumber/int64(cut.Parts), whole.PeopleNumber%int64(cut.Parts)
		return func(number int64, _ rows.Row) int {
			return int(max(number/(size+1), (number-larger)/max(size, 1)))
		}, nil
	case model.CutByField:
		values, err := j.values(ctx, whole, cut.Field)
		parts := map[string]int{}
		for i, value := range values {
			parts[value] = i
		}
		return func(_ int64, row rows.Row) int { return parts[string(row[at])] }, err
	}
	ends, err := bucketEnds("", cut.Percents)
	kind, text := FieldAt(whole.Columns, at).Kind, []byte(cut.Salt+":")
	salted := len(text)
	return func(_ int64, row rows.Row) int {
		text = j.normalizer.Append(text[:salted], kind, row[at])
		sum := sha256.Sum256(text)
		part, _ := slices.BinarySearch(ends, binary.BigEndian.Uint64(sum[:])%buckets+1)
		return part
	}, err
}
