package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"qz/policy"
)

var confirmModes = []string{"never", "writes", "always"}

// Limits are the options that bound a session, in their checked form.
type Limits struct {
	*policy.Rules
	Secrets *policy.Secrets
}

// Limits checks the options against the operator's policy as it is now.
func (o Options) Limits(home string) (limits Limits, err error) {
	operator, err := policy.LoadOperator(home)
	if err == nil {
		limits.Rules, err = o.Rules(operator)
	}
	if err == nil {
		limits.Secrets, err = policy.NewSecrets(o.Keys, limits.Rules)
	}
	return limits, err
}

// HasOwnProfile reports whether a session's profile is an empty one.
func (o Options) HasOwnProfile() bool { return o.Isolated || o.Contain || (o.Confined() && !o.Lasting) }

// ConfirmMode is --confirm, or its default.
func (o Options) ConfirmMode() string { return cmp.Or(o.Confirm, "writes") }

// Fingerprint differs between options that allow different things.
func (o Options) Fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", []any{o.HasOwnProfile(), o.Attach, o.Reach, o.Contain, o.ConfirmMode(), o.Keys, o.Skill})))
}

// Covers reports whether a session with other options can do nothing that one with these could not.
// A `shell` could pass any flag, so only those that it did pass hold it back.
func (o Options) Covers(other Options, shell bool) bool {
	own, err := o.Rules(policy.Operator{})
	theirs, theirErr := other.Rules(policy.Operator{})
	hasOtherKey := slices.ContainsFunc(other.Keys, func(key policy.Key) bool { return !slices.Contains(o.Keys, key) })
	asksLess := slices.Index(confirmModes, other.ConfirmMode()) < slices.Index(confirmModes, o.ConfirmMode())
	// In an empty profile, `writes` asks for nothing anyway.
	asksLess = asksLess && (!other.HasOwnProfile() || o.Confirm == "always")
	switch {
	case err != nil || theirErr != nil || !theirs.Within(own):
	case o.Contain && !other.Contain, o.Skill != "" && o.Skill != other.Skill:
	case !other.HasOwnProfile() && (o.HasOwnProfile() || (other.Attach != o.Attach && !shell)):
	case hasOtherKey && !shell, asksLess && (!shell || o.Confirm != ""):
	default:
		return true
	}
	return false
}
