package skills

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qz/internal/config"
	"qz/policy"
)

// libraryOfKinds has a workspace Skill for each kind of access, beside the built-in ones.
func libraryOfKinds(t *testing.T) Library {
	work, _ := filepath.EvalSymlinks(t.TempDir())
	library := Library{Home: t.TempDir(), Workspace: []string{work}}
	for name, manifest := range map[string]string{
		"sums":    "",
		"payslip": "capabilities: {secrets: [HR], browser: {sites: [hr.example.com], secrets: [HR]}}",
		"inbox":   "capabilities: {browser: {sites: [mail.example.com], profile: lasting}}",
	} {
		skill, err := library.Create(name, "---\nname: "+name+"\ndescription: Does chores.\n---\n", manifest, true)
		if err == nil {
			err = os.WriteFile(filepath.Join(skill.Folder, flowFile), []byte("return 1"), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return library
}

func TestAccessIsThatOfTheWayOfRunning(t *testing.T) {
	library := libraryOfKinds(t)
	confined := config.Options{Reach: policy.Reach{Sites: []string{"shop.example.com"}}}
	for _, each := range []struct {
		skill  string
		caller config.Options
		want   string
	}{
		{"fill-form", config.Options{}, "with run_skill, it may use your logged-in browser profile; may open any site\n" +
			"with qz run, it may use an empty browser; may open the site given as url"},
		{"fill-form", confined, "with run_skill, it may use a browser without your logins; may open shop.example.com\n"},
		{"fill-form", config.Options{Attach: "chrome"}, "with run_skill, it may use your own browser"},
		{"payslip", config.Options{}, "may use an empty browser\nmay open hr.example.com\nmay type the key HR"},
		{"payslip", confined, "It would be refused: it asks for more than its caller"},
		{"inbox", config.Options{Isolated: true}, "with run_skill, it may use a browser without your logins; " +
			"may open mail.example.com\nwith qz run, it may use your logged-in browser profile; may open mail.example.com"},
	} {
		skill, _ := library.Find(each.skill)
		library.DescribeFor(skill, each.caller)
		if got := strings.Join(skill.AccessLines(), "\n"); !strings.Contains(got, each.want) {
			t.Errorf("%s for %+v: got %q, want %q", each.skill, each.caller, got, each.want)
		}
	}

	t.Setenv("QZ_ATTACH", "chrome")
	skill, _ := library.Find("fill-form")
	if got := skill.Access.Run.String(); got != "may use your own browser, with its logins; may open any site" {
		t.Errorf("with a setting that chooses the profile, qz run %s", got)
	}
	if skill.Capabilities[0] != "use an empty browser" {
		t.Errorf("the declared capabilities changed to %q", skill.Capabilities)
	}
}

func TestSearch(t *testing.T) {
	all, _ := libraryOfKinds(t).List()
	for search, want := range map[Search]string{
		{Words: "Testing the SMOKE"}:            "site-smoke-test",
		{Words: "hr.example.com"}:               "payslip",
		{Words: "smoke zebra"}:                  "partly site-smoke-test",
		{Words: "zebra"}:                        "",
		{Words: "?"}:                            "",
		{Words: "chores", Capability: "none"}:   "sums",
		{Capability: "secrets"}:                 "payslip",
		{Capability: "public"}:                  "research-table",
		{Capability: "logins"}:                  "inbox",
		{Capability: "logins", ForAgent: true}:  "inbox fill-form research-table site-smoke-test",
		{Words: "chore", Capability: "browser"}: "inbox payslip",
	} {
		found, isPartial := search.In(all)
		var names []string
		if isPartial {
			names = append(names, "partly")
		}
		for _, skill := range found {
			names = append(names, skill.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%+v found %q, want %q", search, got, want)
		}
	}
}
