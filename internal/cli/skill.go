package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"qz/internal/cli/prompt"
	"qz/internal/config"
	"qz/internal/config/keychain"
	"qz/internal/script"
	"qz/mcp"
	"qz/policy"
	"qz/skills"
)

func libraryAt(home string, roots ...string) skills.Library {
	if len(roots) == 0 {
		directory, _ := os.Getwd() // Without one, there is no workspace.
		roots = []string{directory}
	}
	return skills.Library{Home: home, Workspace: policy.Folders{Home: home, Roots: roots}.Workspace()}
}

func withLibrary(command *cobra.Command, run func(context.Context, skills.Library, []string) error) *cobra.Command {
	command.RunE = func(command *cobra.Command, given []string) error {
		home, err := config.Home()
		if err != nil {
			return err
		}
		return run(command.Context(), libraryAt(home), given)
	}
	return command
}

func promptsOf(home string) func([]string) []mcp.Prompt {
	return func(roots []string) (prompts []mcp.Prompt) {
		all, _ := libraryAt(home, roots...).List()
		for _, skill := range all {
			prompt := mcp.Prompt{Name: skill.Name, Description: skill.Description, Text: skill.Prompt}
			for _, input := range skill.Intake {
				prompt.Arguments = append(prompt.Arguments, mcp.Argument{Name: input.ID, Description: input.String()})
			}
			prompts = append(prompts, prompt)
		}
		return prompts
	}
}

func skillCommand(out *output) *cobra.Command {
	list := withLibrary(&cobra.Command{Use: "list", Short: "List the Skills, and what each may do", Args: cobra.NoArgs},
		func(_ context.Context, library skills.Library, _ []string) error {
			all, broken := library.List()
			var lines []string
			for _, skill := range all {
				lines = append(lines, skill.Summary())
			}
			for _, each := range broken {
				lines = append(lines, fmt.Sprintf("%s is broken: %s", each.Name, each.Fault))
			}
			return out.print(strings.Join(lines, "\n"), map[string]any{"skills": all, "broken": broken})
		})
	show := withLibrary(&cobra.Command{Use: "show NAME", Short: "Show what a Skill may do, its parameters, files and instructions", Args: cobra.ExactArgs(1)},
		func(_ context.Context, library skills.Library, given []string) error {
			skill, err := library.Find(given[0])
			if err != nil {
				return err
			}
			details, err := skill.Details()
			return errors.Join(err, out.print(details, skill))
		})
	remove := withLibrary(&cobra.Command{Use: "remove NAME", Short: "Delete a saved or installed Skill, and its stored keys", Args: cobra.ExactArgs(1)},
		func(_ context.Context, library skills.Library, given []string) error {
			// The keys go first: a later Skill of this name must not find them.
			_, err := keychain.Chain{Home: library.Home}.Remove(func(entry keychain.Entry) bool { return entry.Skill == given[0] })
			if err == nil {
				err = library.Remove(given[0])
			}
			if err != nil {
				return err
			}
			return out.print("Removed "+given[0]+".", map[string]string{"removed": given[0]})
		})
	return group("skill", "List, show, install, update and remove Skills", list, show, installCommand(out), updateCommand(out), remove)
}

// agree shows what a Skill asks for, and returns nil if the person says yes.
func agree(ctx context.Context, skill *skills.Skill, added []string, question string, yes bool) error {
	fmt.Fprintln(os.Stderr, skill.Summary())
	if len(skill.Capabilities) == 0 {
		fmt.Fprintln(os.Stderr, "  may open no site")
	} else if len(added) > 0 {
		fmt.Fprintln(os.Stderr, "New since you agreed: "+strings.Join(added, "; "))
	}
	switch {
	case yes:
	case !prompt.IsPossible():
		return fmt.Errorf("%s needs your consent, and there is no terminal to ask on; --yes gives it", skill.Name)
	case !prompt.Yes(ctx, question):
		return fmt.Errorf("you did not agree to %s", skill.Name)
	}
	return nil
}

// installer installs what it can, and reports the rest.
type installer struct {
	yes      bool
	lines    []string
	done     []*skills.Skill
	failures []error
}

func (i *installer) installFrom(ctx context.Context, library skills.Library, source skills.Source, only []string) {
	offers, broken, err := library.Fetch(ctx, source)
	found := 0
	for _, offer := range offers {
		if len(only) == 0 || slices.Contains(only, offer.Name) {
			found++
			i.failures = append(i.failures, i.install(ctx, library, offer))
		}
	}
	if err == nil && found < len(only) {
		err = fmt.Errorf("%s does not have all of: %s", source, strings.Join(only, ", "))
	}
	for _, each := range broken {
		if len(only) == 0 || found < len(only) {
			i.failures = append(i.failures, errors.New(each.Fault))
		}
	}
	i.failures = append(i.failures, err)
}

func (i *installer) install(ctx context.Context, library skills.Library, offer *skills.Offer) (err error) {
	line := fmt.Sprintf("%s %s from %s", map[bool]string{true: "Updated", false: "Installed"}[offer.Replaces], offer.Name, offer.Source)
	if failure := script.CheckSyntax(ctx, offer.Flow); failure != nil {
		return fmt.Errorf("%s was not installed: flow.js: %s", offer.Name, failure.Message)
	}
	switch {
	case offer.Unchanged:
		line = offer.Name + " is up to date."
	case !offer.Replaces:
		err = agree(ctx, offer.Skill, nil, "Install it?", i.yes)
	case len(offer.New) > 0:
		err = agree(ctx, offer.Skill, offer.New, "Update it?", i.yes)
	}
	if err == nil && !offer.Unchanged {
		err = library.Install(offer)
	}
	if err == nil {
		i.lines, i.done = append(i.lines, line), append(i.done, offer.Skill)
	}
	return err
}

func (i *installer) report(out *output) error {
	failure := errors.Join(i.failures...)
	if failure != nil && out.json {
		return errors.Join(failure, errors.New(strings.Join(i.lines, "\n")))
	} else if len(i.lines) == 0 && failure != nil {
		return failure
	}
	return errors.Join(out.print(strings.Join(i.lines, "\n"), map[string]any{"skills": i.done}), failure)
}

func installCommand(out *output) *cobra.Command {
	var run installer
	var ref, subfolder string
	var only []string
	command := &cobra.Command{Use: "install FOLDER|URL[#REF[:SUBFOLDER]]", Short: "Install the Skills of a folder or a Git repository", Args: cobra.ExactArgs(1)}
	command.Flags().BoolVarP(&run.yes, "yes", "y", false, "agree to what they may do")
	command.Flags().StringVar(&ref, "ref", "", "a `branch`, tag or commit")
	command.Flags().StringVar(&subfolder, "path", "", "the `subfolder` to look in")
	command.Flags().StringSliceVar(&only, "skill", nil, "only the Skills with these `names`")
	return withLibrary(command, func(ctx context.Context, library skills.Library, given []string) error {
		source, err := skills.ParseSource(given[0], ref, subfolder)
		if err != nil {
			return usageError{err}
		}
		run.installFrom(ctx, library, source, only)
		return run.report(out)
	})
}

func updateCommand(out *output) *cobra.Command {
	var run installer
	command := &cobra.Command{Use: "update [NAME]...", Short: "Fetch installed Skills again; one that may do more than before asks again"}
	command.Flags().BoolVarP(&run.yes, "yes", "y", false, "agree to what they may do")
	return withLibrary(command, func(ctx context.Context, library skills.Library, names []string) error {
		sources := library.Sources()
		if len(names) == 0 {
			names = slices.Sorted(maps.Keys(sources))
		}
		if len(names) == 0 {
			run.lines = []string{"No Skill is installed."}
		}
		for _, name := range names {
			if source, installed := sources[name]; installed {
				run.installFrom(ctx, library, source, []string{name})
			} else {
				run.failures = append(run.failures, fmt.Errorf("%q is not an installed Skill", name))
			}
		}
		return run.report(out)
	})
}
