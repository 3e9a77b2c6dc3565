package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"qz/internal/config/keychain"
)

func TestAStoredKeyBelongsToItsSiteOrSkill(t *testing.T) {
	keyring.MockInit()
	home := t.TempDir()
	chain := keychain.Chain{Home: home}
	for entry, value := range map[keychain.Entry]string{{Name: "KEY", Site: "bank.test"}: "of the bank", {Name: "KEY", Skill: "smoke"}: "of the Skill"} {
		if err := chain.Set(entry, value); err != nil {
			t.Fatal(err)
		}
	}
	for asker, want := range map[[2]string]string{
		{"", "https://Bank.test/login"}: "of the bank", {"", "shop.test"}: "", {"", "bank.test:81"}: "", {"smoke", "shop.test"}: "of the Skill", {"other", "bank.test"}: "",
	} {
		if key, _, err := FindKey(home, "KEY", asker[0], asker[1:]); key.Value != want || err != nil {
			t.Errorf("%v finds %+v, %v", asker, key, err)
		}
	}
	if index, _ := os.ReadFile(filepath.Join(home, "secrets.json")); !strings.Contains(string(index), "bank.test") || strings.Contains(string(index), "of the") {
		t.Errorf("the index is %s", index)
	}
	if removed, err := chain.Remove(func(entry keychain.Entry) bool { return entry.Site != "" }); len(removed) != 1 {
		t.Fatal(removed, err)
	}
	if _, found, err := FindKey(home, "KEY", "", []string{"bank.test"}); found || err != nil {
		t.Errorf("a removed key is found: %v", err)
	}
}
