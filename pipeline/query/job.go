package query

import (
	"fmt"
	"slices"

	"crowdpick/internal/model"
)

// Job is a plan as a cluster carries it out: all that the cluster can judge in one statement, and
// the rest in a plan on the file that comes back.
type Job struct {
	// Code is the Scala of a scala rule.
	Code string
	// SQL gives Fields, deduplicated by Distinct. Drops gives whom it leaves out, or is empty.
	SQL, Drops, Shown string
	Fields, Distinct  []string
	// Shipped holds the sets that only this machine can read. The SQL reads each as a ListView.
	Shipped []*Set
	Finish  *Plan
	// exclusions names the exclusion that each of the first Shipped sets is for.
	exclusions []string
}

// Unshipped words the fault that kept a set from the cluster.
func (j *Job) Unshipped(set *Set, err error) error {
	if at := slices.Index(j.Shipped, set); at < len(j.exclusions) {
		return UnreadExclusion(j.exclusions[at], err)
	}
	return err
}

// ListView names the view of one of a Job's Shipped sets.
func ListView(index int) string { return fmt.Sprint("crowdpick_list", index+1) }

// jobPlanner splits a plan between the cluster and this machine.
type jobPlanner struct {
	*planner
	*compiler
	plan *Plan
	// returned lists the file's columns, and sources the expression of each.
	returned []*Column
	sources  []SQL
	bars     []bar
	// marked tells, for an exclusion that is finished here, the returned rows that the cluster knows it names.
	marked map[string]Node
	// unfinished is true if rows will still be dropped here before dedup, which must then wait too.
	unfinished bool
}

// bar is one way in which the cluster drops a row for an exclusion.
type bar struct {
	exclusion string
	reason    model.DropReason
	Match
}

func (p *planner) planJob(plan *Plan, _ model.RuleSpec) (err error) {
	if !p.own.Cluster {
		return nil
	}
	j := &jobPlanner{planner: p, compiler: newCompiler(p.own), plan: plan, marked: map[string]Node{}}
	j.shipped = new([]*Set)
	for _, column := range plan.OutputColumns() {
		j.need(column)
	}
	finish := &Plan{Outputs: plan.Outputs, Limit: plan.Limit, Words: plan.Words}
	if finish.Where, err = j.left(plan.Where, true); err != nil {
		return err
	}
	for _, exclusion := range plan.Exclusions {
		if err := j.split(exclusion); err != nil {
			return err
		}
	}
	j.unfinished = j.unfinished || !isConst(finish.Where, true) || slices.ContainsFunc(plan.Distinct, (*Column).isEncrypted)
	if j.unfinished {
		for _, column := range plan.Distinct {
			j.need(column)
		}
	}
	if !slices.ContainsFunc(plan.Distinct, func(column *Column) bool { return !slices.Contains(j.returned, column) }) {
		finish.Distinct = plan.Distinct
	}
	plan.Job = j.write()
	plan.Job.Finish = finish
	return j.planFinish(finish)
}

// need has a column come back in the file.
func (j *jobPlanner) need(column *Column) {
	if !slices.Contains(j.returned, column) {
		j.returned, j.sources = append(j.returned, column), append(j.sources, raw(j.dialect.field(column)))
	}
}

// left gives what the cluster cannot judge of a condition, as one on the returned file. A part
// that is required has been judged, if it could be.
func (j *jobPlanner) left(node Node, required bool) (_ Node, err error) {
	each := func(nodes []Node, required bool) []Node {
		return mapNodes(nodes, func(child Node) Node {
			left, fault := j.left(child, required)
			if fault != nil {
				err = fault
				return Const(false)
			}
			return left
		})
	}
	if !j.local(node) && required {
		return Const(true), nil
	} else if !j.local(node) {
		return j.flagged(node), nil
	}
	switch node := node.(type) {
	case And:
		left := allOf(each(node, required)...)
		return left, err
	case Or:
		left := AnyOf(each(node, false)...)
		return left, err
	case Not:
		left := not(each([]Node{node.Node}, false)[0])
		return left, err
	case In:
		// In the file, NULL looks like an empty value.
		if j.need(node.Column); slices.Contains(node.Values, Value{}) {
			return allOf(node, j.flagged(not(IsNull{node.Column}))), nil
		}
	case Member:
		if node.Set.onCluster() {
			return nil, errEncrypted
		}
		j.need(node.Column)
	}
	return node, nil
}

var errEncrypted = model.Invalid("ruleCondition", "the cluster cannot decrypt, so a condition on an encrypted field is judged here, on the rule's own rows alone; "+
	"move it to the preCondition, or pick those people first and use that package")

// onCluster reports whether the set cannot be read without the cluster.
func (s *Set) onCluster() bool {
	return s.Table.Cluster || anyLeaf(s.Where, func(leaf Node) bool {
		member, ok := leaf.(Member)
		return ok && member.Set.onCluster()
	})
}

// split gives the cluster what it can do of an exclusion. A list that is read here is applied to
// the returned file again, whatever the executor did.
func (j *jobPlanner) split(exclusion Exclusion) error {
	named := anyMatch(exclusion.Named)
	shared, whole := j.sharing(exclusion)
	if j.local(named) && (!exclusion.readHere || !slices.ContainsFunc(exclusion.Named, func(match Match) bool { return match.Column.isEncrypted() })) {
		return model.Invalid("exclude", "the cluster cannot decrypt, so it cannot tell whom %s names; select the encrypted field's own source, or exclude by key", exclusion.Name)
	}
	if exclusion.readHere {
		for _, match := range exclusion.Named {
			j.need(match.Column)
		}
	}
	if exclusion.readHere && (!whole || j.local(named)) {
		// The named rows come back, so that their contacts can be seen here. Those that only the cluster knows are marked.
		j.unfinished, named = true, j.surely(named)
		j.marked[exclusion.Name] = j.flagged(j.surely(anyMatch(slices.DeleteFunc(slices.Clone(exclusion.Named), func(match Match) bool {
			return !match.Node.(Member).Set.onCluster()
		}))))
		for i, match := range shared {
			j.need(match.Column)
			shared[i].Node = allOf(match.Node, not(named))
		}
	} else {
		for _, match := range exclusion.Named {
			j.bars = append(j.bars, bar{exclusion.Name, model.DropExcluded, match})
		}
	}
	for _, match := range shared {
		if !isConst(match.Node, false) {
			j.bars = append(j.bars, bar{exclusion.Name, model.DropSharedContact, match})
		}
	}
	return nil
}

// surely gives the part of a condition that the cluster can tell to hold.
func (j *jobPlanner) surely(node Node) Node {
	switch node := node.(type) {
	case Or:
		return AnyOf(mapNodes(node, j.surely)...)
	case Member:
		if set := *node.Set; set.Table.Cluster && j.local(set.Where) {
			if set.Where = j.surely(set.Where); isConst(set.Where, false) {
				return set.Where
			}
			return j.relax(Member{node.Column, &set}, false)
		}
	}
	return j.relax(node, false)
}

// flagged has the cluster judge a condition, and gives the one on the returned file that tells its verdict.
func (j *jobPlanner) flagged(node Node) Node {
	if _, constant := node.(Const); constant {
		return node
	}
	flag := &Column{Name: fmt.Sprint("crowdpick_flag", len(j.returned)), Type: model.TypeText}
	j.returned, j.sources = append(j.returned, flag), append(j.sources, j.flag(node))
	return In{flag, []Value{{Text: "1"}}, true}
}

// sharing gives, for each phone and email column, when the cluster can tell that it is an excluded
// person's, and whether no encrypted field stands in the way.
func (j *jobPlanner) sharing(exclusion Exclusion) (matches []Match, whole bool) {
	whole = true
	for _, own := range exclusion.Shared {
		var nodes []Node
		for _, scan := range exclusion.Contacts {
			for _, theirs := range scan.Keys {
				if theirs.Kind != own.Kind {
					continue
				}
				member := Member{own, &Set{Table: scan.Table, Column: theirs, Where: scan.Where, Kind: own.Kind}}
				whole = whole && (!j.local(member) || !scan.Table.Cluster && !own.isEncrypted())
				if own.isEncrypted() && theirs.isEncrypted() && scan.Table.Cluster {
					// Without a random IV, equal values are stored alike.
					member = Member{own.asStored(), &Set{Table: scan.Table, Column: theirs.asStored(), Where: scan.Where}}
				}
				nodes = append(nodes, j.surely(member))
			}
		}
		matches = append(matches, Match{own, AnyOf(nodes...)})
	}
	return matches, whole
}

// planFinish makes the returned file the table of the plan that finishes the job.
func (j *jobPlanner) planFinish(finish *Plan) error {
	sent := j.own
	finish.Table = &Table{Source: sent.Source, Normalizer: sent.Normalizer, Returned: true, Columns: j.returned, Key: sent.Key, Keyless: sent.Keyless}
	if !slices.Contains(j.returned, sent.Key) {
		finish.Table.Key, finish.Table.Keyless = j.returned[0], true
	}
	here := &planner{Env: j.Env, own: finish.Table}
	for _, exclusion := range j.plan.Exclusions {
		if name := model.ExcludeName(exclusion.Name); exclusion.readHere {
			again, err := here.standing(name, j.Config.Excludes[name])
			if err != nil {
				return UnreadExclusion(exclusion.Name, err)
			}
			if mark := j.marked[exclusion.Name]; mark != nil && !isConst(mark, false) {
				again.Named = append(again.Named, Match{finish.Table.Key, mark})
				again.addContacts(finish.Table, finish.Table, mark, nil)
			}
			if len(again.Named) > 0 {
				finish.Exclusions = append(finish.Exclusions, again)
			}
		}
	}
	return nil
}
