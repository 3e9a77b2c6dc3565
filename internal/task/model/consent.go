package model

import (
	"path/filepath"
	"slices"

	"qz/internal/config"
	"qz/internal/files/atomicfile"
	"qz/policy"
)

const consentFormat = 1

// consents lists the origins of the services to which the person lets qz send pages.
type consents struct {
	Version  int      `json:"version"`
	Services []string `json:"services"`
}

func consentFile(home string) string { return filepath.Join(home, "models.json") }

// IsAgreed reports whether the person has agreed that pages are sent to the model's service.
func IsAgreed(home string, chosen config.Model) (bool, error) {
	var stored consents
	_, err := atomicfile.ReadJSON(consentFile(home), consentFormat, &stored)
	return slices.Contains(stored.Services, chosen.Origin()), err
}

// Agree stores the person's consent for the model's service.
func Agree(home string, chosen config.Model) error {
	var stored consents
	if _, err := atomicfile.ReadJSON(consentFile(home), consentFormat, &stored); err != nil {
		return err
	}
	if slices.Contains(stored.Services, chosen.Origin()) {
		return nil
	}
	stored.Version = consentFormat
	stored.Services = append(stored.Services, chosen.Origin())
	return atomicfile.WriteJSON(consentFile(home), stored)
}

// Request returns the action that the person is asked to agree to.
func Request(chosen config.Model) policy.Action {
	const what = "send the text and pictures of the pages that tasks visit to the model service "
	return policy.Action{What: what + chosen.Origin() + ", from now on"}
}
