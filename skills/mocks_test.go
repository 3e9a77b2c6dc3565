package skills

import (
	"slices"
	"strings"
	"testing"

	"qz/internal/config"
	"qz/policy"
)

func TestMocksMustBeDeclared(t *testing.T) {
	parse := func(more string) (*Skill, error) {
		skill := &Skill{}
		const start = "version: 1\ncapabilities:\n  secrets: [PIN]\n  browser:\n    sites: [https://a.test]\n"
		return skill, skill.parse(manifestFile, start+more)
	}
	silent, _ := parse("")
	declaring, err := parse("    mocks: true\n")
	if err != nil {
		t.Fatal(err)
	}
	want := append(silent.capabilities(), "answer its pages' requests with mocks")
	if got := declaring.capabilities(); !slices.Equal(got, want) {
		t.Errorf("its consent is %q", got)
	}
	if _, err := parse("    mocks: true\n    secrets: [PIN]\n"); err == nil {
		t.Error("mocks went with a secret")
	}

	library := Library{Home: t.TempDir()}
	for skill, want := range map[*Skill]bool{silent: false, declaring: true} {
		skill.Origin = Installed
		options, err := library.Limit(skill, config.Options{AllowMocks: true}, nil)
		if err != nil || options.MayMock() != want {
			t.Errorf("with %q, it may mock: %v (%v)", skill.capabilities(), !want, err)
		}
	}
	confined := config.Options{Reach: policy.Reach{Sites: []string{"a.test"}}}
	if _, err := library.Limit(declaring, confined, nil); err == nil || !strings.Contains(err.Error(), "--allow-mocks") {
		t.Errorf("a confined caller got %v", err)
	}
}
