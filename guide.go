// Package qz embeds the guide for agents and the types for scripts, so that they always match the binary.
package qz

import _ "embed"

//go:embed SKILL.md
var guide string

// Guide returns SKILL.md.
func Guide() string { return guide }

//go:embed qz.d.ts
var types string

// Types returns qz.d.ts, which describes what scripts can use.
func Types() string { return types }
