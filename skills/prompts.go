package skills

import (
	"encoding/json"
	"fmt"

	"qz/internal/words"
)

// Prompt returns the message that an agent gets when the person chooses the Skill in their client.
func (s *Skill) Prompt(arguments map[string]string) string {
	given := ""
	if len(arguments) > 0 {
		encoded, _ := json.Marshal(arguments)
		given = fmt.Sprintf("The arguments are %s.", encoded)
	}
	request := fmt.Sprintf("Use the qz Skill %s: read it with load_skill, and follow it.", s.Name)
	if s.HasFlow {
		request = fmt.Sprintf("Run the qz Skill %s with run_skill, and ask me for any argument that it lacks.", s.Name)
	}
	// The prompt is sent in the person's name, so it must not include the text of a Skill that lacks their consent.
	if details, err := s.Details(); s.Allowed && err == nil {
		return words.Join(" ", request, given) + "\n\n" + details
	}
	return words.Join(" ", request, given)
}
