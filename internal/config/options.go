package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
)

// Options are the session flags of one client.
type Options struct {
	Headless bool   `json:"headless,omitempty"`
	Browser  string `json:"browser,omitempty"`
	Isolated bool   `json:"isolated,omitempty"`
	Attach   string `json:"attach,omitempty"`
	Out      string `json:"out,omitempty"`
	Files    string `json:"files,omitempty"`
	// Display holds the client's display variables: the daemon may have been started without them.
	Display map[string]string `json:"display,omitempty"`
}

// Flags declares the session flags. Each is also a QZ_* variable and a key of config.yaml.
func (o *Options) Flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("session", pflag.ContinueOnError)
	flags.BoolVar(&o.Headless, "headless", false, "show no window")
	flags.StringVar(&o.Browser, "browser", "", "the Chrome, Edge or Chromium `program` to start")
	flags.BoolVar(&o.Isolated, "isolated", false, "use an empty profile that keeps nothing")
	flags.StringVar(&o.Attach, "attach", "", "use a running `browser`: =chrome, =edge or =URL of a CDP endpoint")
	flags.Lookup("attach").NoOptDefVal = "chrome"
	flags.StringVar(&o.Out, "out", "", "the `folder` where files are saved (default: .qz/out in the workspace)")
	flags.StringVar(&o.Files, "files", "", "the `folder` that uploads may come from (default: the workspace)")
	return flags
}

// Resolve fills the flags that the command line left unset: from variables, else from the file.
func (o *Options) Resolve(flags *pflag.FlagSet, home string) error {
	path := filepath.Join(home, "config.yaml")
	file, err := readFile(path, flags)
	if err != nil {
		return err
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "QZ_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		given, inFile := file[flag.Name]
		if value := os.Getenv(variable); value != "" {
			given = setting{value: value, source: variable}
		} else if !inFile {
			return
		}
		if !flag.Changed {
			err = errors.Join(err, given.apply(flag))
		}
	})
	if err != nil {
		return err
	}
	return o.complete()
}

func (o *Options) complete() error {
	if o.Attach != "" && o.Isolated {
		return errors.New("--attach uses the person's own profile, so it cannot be --isolated")
	}
	paths := []*string{&o.Out, &o.Files}
	if strings.ContainsAny(o.Browser, `/\`) {
		paths = append(paths, &o.Browser)
	}
	for _, path := range paths {
		if *path == "" {
			continue
		}
		absolute, err := filepath.Abs(expandHome(*path))
		if err != nil {
			return err
		}
		*path = absolute
	}
	o.Display = map[string]string{}
	for _, name := range []string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"} {
		if value := os.Getenv(name); value != "" {
			o.Display[name] = value
		}
	}
	return nil
}

// expandHome does what a shell would have: MCP clients start qz without one.
func expandHome(path string) string {
	home, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(path, "~/"); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

// setting is a flag's value and where it was written.
type setting struct{ value, source string }

func (s setting) apply(flag *pflag.Flag) error {
	value := s.value
	truth, isTruth := map[string]string{
		"true": "true", "yes": "true", "on": "true", "1": "true",
		"false": "false", "no": "false", "off": "false", "0": "false",
	}[strings.ToLower(value)]
	switch {
	case flag.Value.Type() == "bool" && !isTruth:
		return fmt.Errorf("%s: %s is true or false, not %q", s.source, flag.Name, value)
	case flag.Value.Type() == "bool":
		value = truth
	case flag.NoOptDefVal != "" && truth == "true":
		value = flag.NoOptDefVal
	case flag.NoOptDefVal != "" && truth == "false":
		value = ""
	}
	return flag.Value.Set(value)
}
