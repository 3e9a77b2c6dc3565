package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"qz/internal/config/keychain"
)

func TestAStoredSecretBelongsToItsSiteOrSkill(t *testing.T) {
	keyring.MockInit()
	home := t.TempDir()
	chain := keychain.Chain{Home: home}
	for entry, value := range map[keychain.Entry]string{
		{Name: "KEY", Site: "bank.test"}: "of the bank",
		{Name: "KEY", Skill: "smoke"}:    "of the Skill",
	} {
		if err := chain.Set(entry, value); err != nil {
			t.Fatal(err)
		}
	}
	for _, each := range []struct{ skill, site, want string }{
		{"", "https://Bank.test/login", "of the bank"},
		{"", "shop.test", ""},
		{"", "bank.test:81", ""},
		{"smoke", "shop.test", "of the Skill"},
		{"other", "bank.test", ""},
	} {
		if key, _, err := FindKey(home, "KEY", each.skill, []string{each.site}); key.Value != each.want || err != nil {
			t.Errorf("%+v finds %+v, %v", each, key, err)
		}
	}
	index, _ := os.ReadFile(filepath.Join(home, "secrets.json"))
	if !strings.Contains(string(index), "bank.test") || strings.Contains(string(index), "of the") {
		t.Errorf("the index is %s", index)
	}
	if removed, err := chain.Remove(func(entry keychain.Entry) bool { return entry.Site != "" }); len(removed) != 1 {
		t.Fatal(removed, err)
	}
	if _, found, err := FindKey(home, "KEY", "", []string{"bank.test"}); found || err != nil {
		t.Errorf("a removed secret is found: %v", err)
	}
}
