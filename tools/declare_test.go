package tools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qz/catalog"
	"qz/internal/browser"
	"qz/internal/config"
	"qz/internal/dev/rig"
	"qz/internal/flow"
	"qz/internal/task"
)

func TestEveryToolDeclaresItsSummaryAndReplay(t *testing.T) {
	all := Catalog()
	for _, spec := range all.Specs() {
		// An empty action is what a call gets whose arguments the journal did not keep.
		actions := []any{""}
		if action := spec.Schema.Properties["action"]; action != nil {
			actions = append(actions, action.Enum...)
		}
		for _, action := range actions {
			step := catalog.Step{Tool: spec.Name, Args: fmt.Appendf(nil, `{"action": %q}`, action)}
			step.Facts.Headline = "Done."
			if replay, isUndeclared := all.Replay(step).(flow.Undeclared); isUndeclared || all.Replay(step) == nil {
				t.Errorf("%s %s can act, and does not say how it replays: %v", spec.Name, action, replay)
			}
			if summary := all.Summary(step); summary == "" || summary == spec.Name {
				t.Errorf("%s %s has no summary", spec.Name, action)
			}
		}
	}
}

type tapArgs struct {
	Target string `json:"target"`
	catalog.TabRef
}

// tapTool is a new acting tool, with only the fields that the first release had.
var tapTool = catalog.Tool[tapArgs, receipt]{
	Name:  "tap",
	Title: "Tap an element",
	Run: func(ctx context.Context, call *catalog.Call, args tapArgs) (receipt, error) {
		call.Pin(ctx, "target", args.Target, "click")
		done, err := call.Tab.Perform(ctx, []browser.Step{{Query: browser.Query{Target: args.Target}, Action: "click"}})
		return receipt{Receipt: done}, err
	},
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestANewToolIsReportedAndReplayed(t *testing.T) {
	t.Parallel()
	declared := tapTool
	declared.Name = "knock"
	declared.Summary = func(args tapArgs, _ catalog.Step) string { return "Knock on " + args.Target }
	declared.Replay = func(tapArgs) flow.Replay { return flow.Call{Label: "Knock on"} }
	own, err := rig.New(catalog.New(
		tabsTool, readTool, locateTool, scriptTool, saveSkillTool, runSkillTool(new(task.Tasks)), sessionTool,
		tapTool, declared,
	))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { own.Close() })

	const warning = "does not say how it replays"
	for _, each := range []struct {
		tool, summary, step string
		warns               bool
	}{
		{tool: "knock", summary: `"words": "Knock on t`, step: "Knock on Door"},
		{tool: "tap", summary: `"words": "tap"`, step: "Tap an element Door", warns: true},
	} {
		t.Run(each.tool, func(t *testing.T) {
			site := rig.NewSite(t, map[string]string{"index.html": `<button onclick="hit('opened')">Door</button>`})
			agent := own.Agent(t, config.Options{Isolated: true})
			door := agent.Call("tabs", `{"url": %q, "alias": "house"}`, site.URL).OK().Handle("Door")
			agent.Call(each.tool, `{"target": %q}`, door).OK()
			// A script that reads and then uses the tool is kept too, even though later work follows it.
			code := fmt.Sprintf("await qz.tab('house').read(); await qz.call('%s', {target: 'css:button'})", each.tool)
			agent.Call("script", `{"code": %q}`, code).OK()
			agent.Call("locate", `{"name": "Door", "action": "hover"}`).OK()
			site.Saw(t, `"opened"`, `"opened"`)

			agent.Call("session", `{"action": "export", "file": "report.json"}`).OK()
			if report := contentOf(t, filepath.Join(agent.Workspace, "report.json")); !strings.Contains(report, each.summary) {
				t.Errorf("the report lacks %s", each.summary)
			}
			saved := agent.Call("save_skill", `{"name": %q, "description": "x"}`, each.tool).OK(each.step)
			if strings.Contains(saved.Text, warning) != each.warns {
				t.Errorf("the result is %s", saved.Text)
			}
			own.Agent(t, config.Options{Isolated: true}).Call("run_skill", `{"name": %q}`, each.tool).OK()
			site.Saw(t, `"opened"`, `"opened"`)
		})
	}
}
