package tools

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"qz"
	"qz/internal/config"
	"qz/internal/dev/rig"
)

// An example in the guide is an indented line with a tool's name and its arguments.
func TestTheGuidesExamplesRun(t *testing.T) {
	t.Parallel()
	examples := regexp.MustCompile(`(?m)^    (\w+) (\{.*(?:\n      .*)*)`).FindAllStringSubmatch(qz.Guide(), -1)
	archive, err := txtar.ParseFile("../testdata/guide.txtar")
	if err != nil || len(examples) < 20 {
		t.Fatalf("%d examples were found: %v", len(examples), err)
	}
	site := rig.NewSite(t, map[string]string{"index.html": string(archive.Files[0].Data)})
	agent := agentWithModel(t, "anthropic", config.Options{}, func(rig.Seen) rig.Says {
		return rig.Finish("done", "It is in the table.")
	})
	if err := os.WriteFile(filepath.Join(agent.Workspace, "receipt.pdf"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	replacements := []string{
		"\n", " ",
		"localhost:3000", site.URL,
		"example.com", site.URL,
		"peer-review", "from-the-guide",
	}
	for at, example := range examples {
		reply := agent.Call(example[1], "%s", strings.NewReplacer(replacements...).Replace(example[2])).OK()
		if at == 0 {
			replacements = append(replacements, "t1.5", reply.Handle("Menu"))
		} else if strings.Contains(example[2], `"query"`) {
			reply.Has("Kettle").Lacks("Oven")
		}
	}
	site.Saw(t,
		`"menu"`, `"refund"`, `"Third quarter,B,A,Red,Blue,2026-03-09,on,receipt.pdf"`,
		`"menu"`, `"refund"`, `"Fourth quarter,C,Red,Blue,2026-03-09,on,receipt.pdf"`,
	)
}

// Three bytes a token is a cautious figure for English with some JSON.
func TestTheGuideIsUnder5000Tokens(t *testing.T) {
	if size := len(qz.Guide()); size > 3*5000 {
		t.Errorf("it has %d bytes", size)
	}
}
