package model

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/zalando/go-keyring"

	"qz/catalog"
	"qz/internal/config"
	"qz/internal/config/keychain"
	"qz/internal/dev/rig"
	"qz/policy"
)

func inEachFormat(t *testing.T, test func(t *testing.T, ask func(key string, script ...rig.Says) (*Reply, []time.Duration, error))) {
	for _, service := range []string{"deepseek", "openai", "anthropic", "kimi"} {
		t.Run(service, func(t *testing.T) {
			test(t, func(key string, script ...rig.Says) (reply *Reply, waits []time.Duration, err error) {
				gateway := &Gateway{Model: config.Model{Choice: service + "/m", Key: key, Context: 99_000}, sleep: func(wait time.Duration) { waits = append(waits, wait) }}
				gateway.URL = rig.NewModel(t, func(rig.Seen) rig.Says { return script[min(len(waits), len(script)-1)] })
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
				defer cancel()
				opening := Input{Text: "Go.", Images: []catalog.Image{{Data: []byte("x"), MIME: "image/png"}}}
				reply, err = gateway.Complete(ctx, &Conversation{Inputs: []Input{opening}}, func(string) {})
				return reply, waits, err
			})
		})
	}
}

func TestPassingTroubleIsWaitedOut(t *testing.T) {
	inEachFormat(t, func(t *testing.T, ask func(string, ...rig.Says) (*Reply, []time.Duration, error)) {
		half := []string{"locate", `{"name": "Pay"}`}
		reply, waits, err := ask(rig.ModelKey,
			rig.Says{Status: 429, Header: http.Header{"Retry-After": {"7"}}}, rig.Says{Status: 529, Text: "<html>Overloaded", Header: http.Header{"Retry-After-Ms": {"1500"}, "Retry-After": {"2"}}},
			rig.Says{Calls: half, Ending: "cut"}, rig.Says{Calls: half, Ending: "error"}, rig.Says{Text: "Voilà", Calls: []string{"a", `{"x": "é"}`, "b", `{"y": `}})
		if want := []time.Duration{7 * time.Second, 1500 * time.Millisecond, 2 * time.Second, 4 * time.Second}; err != nil || !reflect.DeepEqual(waits, want) {
			t.Fatalf("it waited %v: %v", waits, err)
		}
		if reply.Text != "Voilà" || len(reply.Calls) != 2 || reply.Calls[0].Args != `{"x": "é"}` || reply.Calls[1].Tool != "b" || reply.Calls[1].Args != `{"y": ` {
			t.Errorf("the reply is %+v", reply)
		}
		if used := reply.Usage; used.Input < 30 || used.Cached != 10 || used.Output != 20 {
			t.Errorf("the usage is %+v", used)
		}
		if reply, _, err := ask(rig.ModelKey, rig.Says{Calls: half, Ending: "length"}); err != nil || !reply.Cut {
			t.Errorf("a reply at its limit is %+v: %v", reply, err)
		}
	})
}

func TestLastingTroubleIsNamed(t *testing.T) {
	inEachFormat(t, func(t *testing.T, ask func(string, ...rig.Says) (*Reply, []time.Duration, error)) {
		tomorrow := time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)
		for said, each := range map[string]struct {
			rig.Says
			retries int
		}{
			"status 500: Boom. It was tried 6 times":   {rig.Says{Status: 500, Text: `{"error": "Boom"}`}, 5},
			"its answer was cut off":                   {rig.Says{Ending: "cut"}, 5},
			"status 429: No credit":                    {rig.Says{Status: 429, Text: `{"error": {"message": "No credit", "code": "insufficient_quota"}}`}, 0},
			"It asks to wait 2":                        {rig.Says{Status: 503, Header: http.Header{"Retry-After": {tomorrow}}}, 0},
			"status 404: No such model. Check --model": {rig.Says{Status: 404, Text: `{"type": "error", "error": {"message": "No such model"}}`}, 0},
			"status 307":                               {rig.Says{Status: 307, Header: http.Header{"Location": {"/elsewhere"}}}, 0},
			"it is no stream":                          {rig.Says{Status: 200, Text: "<html>Sign in"}, 0},
			ErrTooLong.Error():                         {rig.Says{Status: 400, Text: `{"error": {"message": "prompt is too long: 210000 tokens > 200000 maximum"}}`}, 0},
			ErrNoImages.Error():                        {rig.Says{Status: 400, Text: `{"error": {"message": "unknown variant image_url, expected text"}}`}, 0},
		} {
			if _, waits, err := ask(rig.ModelKey, each.Says); err == nil || !strings.Contains(err.Error(), said) || len(waits) != each.retries {
				t.Errorf("want %q, got %v after %v", said, err, waits)
			}
		}
		if _, _, err := ask("sk-wrong", rig.Says{}); err == nil || !strings.Contains(err.Error(), "Incorrect key: (the key). Check the key in ") {
			t.Error(err)
		}
	})
}

func TestWhatChatServicesAddGoesBack(t *testing.T) {
	turn := chatTurn{extras: map[int]json.RawMessage{}}
	for _, delta := range []string{
		`{"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "Hm", "signature": ""}]}`,
		`{"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "m", "signature": "s"}, {"type": "reasoning.encrypted", "index": 0, "data": "d"}]}`,
		`{"tool_calls": [{"index": 0, "id": "a", "function": {"name": "read", "arguments": "{}"}, "extra_content": {"google": "g"}}]}`,
		`{"tool_calls": [{"index": 0, "id": "b", "function": {"name": "find", "arguments": "{"}}]}`,
	} {
		var chunk openai.ChatCompletionChunk
		if err := json.Unmarshal([]byte(`{"choices": [{"delta": `+delta+`}]}`), &chunk); err != nil {
			t.Fatal(err)
		}
		turn.add(chunk)
	}
	const want = `[{"content":"","reasoning_details":[{"index":0,"signature":"s","text":"Hmm","type":"reasoning.text"},{"data":"d","index":0,"type":"reasoning.encrypted"}],` +
		`"role":"assistant","tool_calls":[{"extra_content":{"google":"g"},"function":{"arguments":"{}","name":"read"},"id":"a","type":"function"},` +
		`{"function":{"arguments":"{}","name":"find"},"id":"b","type":"function"}]}]`
	if echoed, _ := json.Marshal(turn.reply().echo); string(echoed) != want {
		t.Error(string(echoed))
	}
}

func TestKeysAndConsentBelongToOneService(t *testing.T) {
	keyring.MockInit()
	home, chosen := t.TempDir(), config.Model{Choice: "deepseek/m", URL: "https://api.deepseek.com"}
	other := config.Model{Choice: "deepseek/m", URL: "https://relay.example.com/v1"}
	site, _ := policy.SiteOf(chosen.URL)
	if err := errors.Join(keychain.Chain{Home: home}.Set(keychain.Entry{Name: "DEEPSEEK_API_KEY", Site: site}, "stored"), Agree(home, chosen)); err != nil {
		t.Fatal(err)
	}
	if gateway, err := Open(home, chosen); err != nil || gateway.Key != "stored" {
		t.Error(err)
	}
	if _, err := Open(home, other); err == nil || !strings.Contains(err.Error(), "qz secret set DEEPSEEK_API_KEY --site https://relay.example.com") {
		t.Error(err)
	}
	agreed, _ := IsAgreed(home, chosen)
	if agreedToOther, err := IsAgreed(home, other); !agreed || agreedToOther || err != nil {
		t.Error(agreed, agreedToOther, err)
	}
	if err := os.WriteFile(consentFile(home), []byte(`{"version": 2}`), 0o600); err != nil {
		t.Fatal(err)
	} else if err := Agree(home, other); err == nil || !strings.Contains(err.Error(), "upgrade qz") {
		t.Error(err)
	}
}

func TestAModelWithNoReasoningIsNotAskedForIt(t *testing.T) {
	gateway := &Gateway{Model: config.Model{Choice: "openai/m", Key: rig.ModelKey, URL: rig.NewModel(t, func(seen rig.Seen) rig.Says {
		if strings.Contains(seen.Body, "encrypted_content") {
			return rig.Says{Status: 400, Text: `{"error": {"message": "Encrypted content is not supported with this model."}}`}
		}
		return rig.Says{Text: "Fine."}
	})}}
	if reply, err := gateway.Complete(t.Context(), &Conversation{Inputs: []Input{{Text: "Go."}}}, func(string) {}); err != nil || reply.Text != "Fine." {
		t.Error(reply, err)
	}
}
