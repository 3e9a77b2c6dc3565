package model

import (
	"path/filepath"
	"slices"

	"qz/internal/config"
	"qz/internal/config/keychain"
	"qz/internal/fault"
	"qz/internal/files/atomicfile"
	"qz/policy"
)

const consentFormat = 1

// consents lists the services to which the person lets pages be sent, by origin.
type consents struct {
	Version  int      `json:"version"`
	Services []string `json:"services"`
}

func consentFile(home string) string { return filepath.Join(home, "models.json") }

// IsAgreed reports whether the person has agreed to the model's service.
func IsAgreed(home string, chosen config.Model) (bool, error) {
	var kept consents
	_, err := atomicfile.ReadJSON(consentFile(home), consentFormat, &kept)
	return slices.Contains(kept.Services, chosen.Origin()), err
}

// Agree keeps the person's consent.
func Agree(home string, chosen config.Model) error {
	var kept consents
	if _, err := atomicfile.ReadJSON(consentFile(home), consentFormat, &kept); err != nil || slices.Contains(kept.Services, chosen.Origin()) {
		return err
	}
	return atomicfile.WriteJSON(consentFile(home), consents{consentFormat, append(kept.Services, chosen.Origin())})
}

// Request is what the person is asked to agree to.
func Request(chosen config.Model) policy.Action {
	return policy.Action{What: "send the text and pictures of the pages that tasks visit to the model service " + chosen.Origin() + ", from now on"}
}

// Open returns a gateway with the model's key.
func Open(home string, chosen config.Model) (*Gateway, error) {
	if chosen.Choice == "" {
		return nil, fault.New(fault.ModelUnavailable, "no model is set, so qz cannot do a task by itself.").Advise("%s", config.HowToSetAModel())
	}
	preset := chosen.Preset()
	site, err := policy.SiteOf(chosen.Origin())
	if chosen.Key == "" && err == nil {
		chosen.Key, _, err = keychain.Chain{Home: home}.Get(keychain.Entry{Name: preset.KeyName, Site: site})
	}
	if chosen.Key == "" && !preset.Local {
		failure := fault.New(fault.ModelUnavailable, "there is no key for %s.", chosen.Origin()).
			Advise("Set %s, or run `qz secret set %[1]s --site %s`.", preset.KeyName, chosen.Origin())
		if err != nil {
			failure.Message += " " + err.Error()
		}
		return nil, failure
	}
	return &Gateway{Model: chosen}, nil
}
