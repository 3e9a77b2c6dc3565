package skills

import (
	"encoding/json"
	"fmt"

	"qz/internal/words"
)

// Prompt is what an agent is told when the person chooses the Skill in their client.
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
	// The words of a Skill that has no consent must not pass for the person's own.
	if details, err := s.Details(); s.Allowed && err == nil {
		return words.Join(" ", request, given) + "\n\n" + details
	}
	return words.Join(" ", request, given)
}
