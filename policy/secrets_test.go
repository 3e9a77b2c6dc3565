package policy

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"qz/internal/fault"
)

func secretsOf(t *testing.T, keys ...Key) *Secrets {
	t.Helper()
	reach := Reach{Sites: []string{"shop.test", "bank.test"}, Hosts: []string{"sso.test"}}
	secrets, err := NewSecrets(keys, rulesOf(t, reach, Operator{}))
	if err != nil {
		t.Fatal(err)
	}
	return secrets
}

func randomValue(random *rand.Rand) string {
	alphabet := []rune(`abcXYZ019 +/=%&<>"'\.*?()[]$^|éΩ日😀`)
	value := []rune{'k'}
	for range 6 + random.IntN(20) {
		value = append(value, alphabet[random.IntN(len(alphabet))])
	}
	return string(value) + "z"
}

func inJSON(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded[1 : len(encoded)-1])
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestEverySpellingIsMaskedWholeAndNoPartIs(t *testing.T) {
	const mark = "<secret>KEY</secret>"
	random := rand.New(rand.NewPCG(5, 3))
	for range 300 {
		value := randomValue(random)
		secrets := secretsOf(t, Key{Name: "KEY", Value: value})
		for _, spelled := range []string{
			value,
			strings.ToUpper(value),
			url.QueryEscape(value),
			url.PathEscape(value),
			url.QueryEscape(url.QueryEscape(value)),
			html.EscapeString(value),
			strings.ReplaceAll(value, `"`, `""`),
			strings.ReplaceAll(value, "<", "_"),
			inJSON(value),
			inJSON(inJSON(value)),
			inBase64(value),
			base64.RawURLEncoding.EncodeToString([]byte(value)),
			url.QueryEscape(inBase64(value)),
		} {
			if got := secrets.Mask(secrets.Mask("; " + spelled + " ;")); got != "; "+mark+" ;" {
				t.Fatalf("%q as %q gives %q", value, spelled, got)
			}
		}
		for _, before := range []string{"", "a", "a:"} {
			if got := secrets.Mask(inBase64(before + value + "!")); len(got) > len(mark)+8 || !strings.Contains(got, mark) {
				t.Fatalf("%q after %q in base64 gives %q", value, before, got)
			}
		}
		// Masking a part would tell a guesser that the part is right.
		if part := value[:len(value)-1]; secrets.Mask(part) != part {
			t.Fatalf("a part of %q is masked", value)
		}
		var decoded map[string]any
		if err := json.Unmarshal(secrets.MaskJSON([]byte(`{"a": "`+inJSON(value)+`"}`)), &decoded); decoded["a"] != mark {
			t.Fatalf("%q in JSON gives %v, %v", value, decoded, err)
		}
	}
}

func TestAShortSecretHarmsNoHandle(t *testing.T) {
	for _, value := range []string{"1", "t1", "1.2", "secret", "KEY", "a"} {
		secrets := secretsOf(t, Key{Name: "KEY", Value: value})
		got := secrets.Mask("t1 [t1.2] <secret>KEY</secret> " + value)
		if got != "t1 [t1.2] <secret>KEY</secret> <secret>KEY</secret>" {
			t.Errorf("%q gives %q", value, got)
		}
		const value = `{"target":"uid:t1.2","tabRef":"t1","total":1.2}`
		if got := string(secrets.MaskJSON([]byte(value))); got != value {
			t.Errorf("%s", got)
		}
	}
}

func TestTheLongerOfTwoSecretsWins(t *testing.T) {
	secrets := secretsOf(t, Key{Name: "USER", Value: "admin"}, Key{Name: "PASSWORD", Value: "admin-1234"})
	if got := secrets.Mask("admin:admin-1234"); got != "<secret>USER</secret>:<secret>PASSWORD</secret>" {
		t.Error(got)
	}
}

func TestAStoredSecretIsTypedOnlyOnItsOwnSite(t *testing.T) {
	secrets := secretsOf(t, Key{Name: "ANY", Value: "one"}, Key{Name: "BANK", Value: "two", Site: "bank.test"})
	for use, allowed := range map[string]bool{
		"ANY https://shop.test":      true,
		"ANY https://sso.test":       true,
		"ANY https://else.test":      false,
		"ANY null":                   false,
		"ANY https://shop.test:81":   false,
		"BANK https://www.bank.test": true,
		"BANK https://shop.test":     false,
	} {
		name, origin, _ := strings.Cut(use, " ")
		if value, err := secrets.ValueFor(name, origin); (value != "") != allowed || fault.Is(err, fault.Blocked) == allowed {
			t.Errorf("%s: %s, %v", use, strconv.Quote(value), err)
		}
	}
}
