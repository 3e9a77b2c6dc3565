package skills

import (
	"path/filepath"
	"slices"
	"strings"

	"qz/internal/fault"
	"qz/internal/flow"
)

// deepestCall is how many Skills may be under way in one run.
const deepestCall = 4

// Callee returns the Skill that a flow means by a name. `callers` are the Skills under way, the outermost first.
//
// A Skill that others wrote can call only built-in ones, and those that came with it. The person's own Skills are
// none of its business.
func (l Library) Callee(callers []*Skill, name string) (*Skill, error) {
	if len(callers) == 0 {
		return l.Find(name)
	}
	caller := callers[len(callers)-1]
	callee, err := l.Find(name)
	if sibling := placeIn(filepath.Dir(caller.Folder), name); caller.Origin == Workspace && sibling != nil {
		callee, err = l.load(*sibling)
	}
	if err != nil {
		return nil, fault.From(err).Surround(caller.Name+" calls another Skill, but ", "")
	}
	isSame := func(other *Skill) bool { return other.Owner() == callee.Owner() }
	switch {
	case slices.ContainsFunc(callers, isSame):
		var chain []string
		for _, each := range callers[slices.IndexFunc(callers, isSame):] {
			chain = append(chain, each.Name)
		}
		return nil, fault.New(fault.InvalidArguments, "%s calls itself, and would never end: %s → %[1]s.",
			name, strings.Join(chain, " → ")).Advise("Mend its flow.js.")
	case len(callers) == deepestCall:
		return nil, fault.New(fault.LimitExceeded, "Skills call each other up to %d deep, and %s would be deeper.",
			deepestCall, name)
	case !caller.IsTrusted() && callee.Origin != BuiltIn && !caller.cameWith(callee):
		return nil, fault.New(fault.Blocked, "%s is %s, so it may call only the Skills that came with it, and not %s.",
			caller.Name, caller.Origin, name)
	case !callee.HasFlow:
		return nil, fault.New(fault.InvalidArguments, "%s calls %s, which has no flow.js to replay.", caller.Name, name)
	}
	return callee, nil
}

func (s *Skill) cameWith(other *Skill) bool {
	if s.Source != nil && other.Source != nil {
		return s.Source.Address == other.Source.Address
	}
	return s.Origin == Workspace && other.Origin == Workspace && filepath.Dir(s.Folder) == filepath.Dir(other.Folder)
}

// Callees returns every Skill that a flow calls by name, and those that they call. It returns an error if one of them
// could not be called, so that a run can be refused before its first step.
func (l Library) Callees(callers ...*Skill) (all []*Skill, err error) {
	for _, name := range flow.SkillsIn(callers[len(callers)-1].Flow) {
		callee, err := l.Callee(callers, name)
		if err != nil {
			return nil, err
		}
		deeper, err := l.Callees(append(slices.Clip(callers), callee)...)
		if err != nil {
			return nil, err
		}
		for _, each := range append([]*Skill{callee}, deeper...) {
			if !slices.ContainsFunc(all, func(known *Skill) bool { return known.Owner() == each.Owner() }) {
				all = append(all, each)
			}
		}
	}
	return all, nil
}
