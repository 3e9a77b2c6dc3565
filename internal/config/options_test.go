package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func resolve(t *testing.T, file string, args ...string) (Options, error) {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "config.yaml"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	var options Options
	flags := options.Flags()
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	err := options.Resolve(t.Context(), flags, home)
	return options, err
}

func TestFlagsBeatVariablesBeatTheFile(t *testing.T) {
	t.Setenv("QZ_OUT", "/variable")
	t.Setenv("QZ_FILES", "/variable")
	t.Setenv("QZ_BROWSER", "")
	const file = "\uFEFFversion: 1\r\nout: /file\r\nfiles: /file\r\nbrowser: edge\r\n" +
		"headless: yes\r\nattach: true\r\nisolated:\r\n"
	got, err := resolve(t, file, "--out", "/flag")
	if err != nil {
		t.Fatal(err)
	}
	if got.Out != "/flag" || got.Files != "/variable" || got.Browser != "edge" || got.Attach != "chrome" || got.Isolated {
		t.Errorf("got %+v", got)
	}
}

func TestAnErrorInTheFileNamesItsLine(t *testing.T) {
	t.Setenv("QZ_ISOLATED", "")
	for file, want := range map[string]string{
		"out: a\nheadles: true":    `config.yaml:2: unknown setting "headles"; the settings are allow-loopback, allow-mocks,`,
		"isolated: maybe":          "config.yaml:1: isolated is true or false",
		"out: a\nout: b":           "config.yaml:2: out is set twice",
		"out: a\nfiles:\u00a0b":    "config.yaml:2: a no-break space",
		"out: [a]":                 "one plain value",
		"- a":                      "expected lines like",
		"out: 'a":                  "config.yaml:1:",
		"out: a\n---\nout: b":      "second YAML document",
		"novelty: 1\nversion: 2":   "has format 2 and this qz reads up to 1",
		strings.Repeat("#", 1<<17): "too large",
	} {
		if _, err := resolve(t, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %q", file, err, want)
		}
	}
}

func TestBlocksAddUp(t *testing.T) {
	t.Setenv("QZ_BLOCK", "b.com, c.com")
	t.Setenv("QZ_SITE", "")
	got, err := resolve(t, "block: d.com\nsite: [x.com, y.com]\nhost:\n  - e.com", "--block", "a.com", "--host", "f.com")
	lists := fmt.Sprint(got.Block, got.Sites, got.Hosts)
	if err != nil || lists != "[a.com b.com c.com d.com] [x.com y.com] [f.com]" {
		t.Errorf("got %s, %v", lists, err)
	}
}
