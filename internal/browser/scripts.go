package browser

import (
	"crypto/rand"
	"embed"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
)

//go:embed page/agent/*.js page/tracker/*.js page/evaluate.js
var pageFiles embed.FS

var moduleSyntax = regexp.MustCompile(`(?m)^import [^;]*"(.*)";$|^export `)

// channel names the events between tracker and agent. A page cannot guess it.
var channel = rand.Text()

var (
	agentSource    = sync.OnceValue(func() string { return bundle("page/agent/main.js") })
	trackerSource  = sync.OnceValue(func() string { return bundle("page/tracker/main.js") })
	evaluateSource = sync.OnceValue(func() string { return bundle("page/evaluate.js") })
)

// bundle joins a module and its imports into one expression, whose value is the module's `main`.
// They share a scope, and the inner block makes a name declared twice a syntax error.
func bundle(entry string) string {
	var joined strings.Builder
	seen := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		source, err := pageFiles.ReadFile(name)
		if err != nil {
			panic(err)
		}
		for _, statement := range moduleSyntax.FindAllSubmatch(source, -1) {
			if imported := string(statement[1]); imported != "" {
				add(path.Join(path.Dir(name), imported))
			}
		}
		joined.Write(moduleSyntax.ReplaceAll(source, nil))
	}
	add(entry)
	return fmt.Sprintf("(() => { 'use strict'; {\n%s\nreturn main; } })()", joined.String())
}

func trackerScript(moreArguments string) string {
	return fmt.Sprintf("%s(%q, %s);", trackerSource(), channel, moreArguments)
}
