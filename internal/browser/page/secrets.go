package page

// The commands that keep secrets out of results, pictures and files.
var (
	// TakeSecret makes a field show a secret's name from now on, whatever the page does to its value. If the field is
	// the first box of a code with one box for each character, it returns all the boxes.
	TakeSecret = command[SecretRequest, []Description]("takeSecret")
	// ForgetSecret undoes TakeSecret, for a field that has been filled with something else.
	ForgetSecret = order[Target]("forgetSecret")
	// BoxesHold compares the boxes of a code with its value.
	BoxesHold = command[BoxesRequest, bool]("boxesHold")
	// CoverSecrets blacks out every secret, for a picture.
	CoverSecrets = survey[None, None]("coverSecrets")
	// UncoverSecrets undoes CoverSecrets. It returns false if a secret has appeared since, which the picture may show.
	UncoverSecrets = survey[None, bool]("uncoverSecrets")
	// HasSecretAnywhere says whether a PDF or a copy of the document could hold a secret.
	HasSecretAnywhere = survey[None, bool]("hasSecretAnywhere")
	// TypedPasswords returns what the password fields hold. It is only for masking what the person has typed.
	TypedPasswords = survey[PasswordEdit, []TypedPassword]("typedPasswords")
)

// PasswordEdit is the text or the key that the person is about to send. Both may be empty.
type PasswordEdit struct {
	Text string `json:"text"`
	Key  string `json:"key"`
}

// TypedPassword is what a password field holds, and what it will hold after a PasswordEdit.
type TypedPassword struct {
	Value string `json:"value"`
	Next  string `json:"next"`
}

// SecretRequest gives the secret's name, and its length in UTF-16 units.
type SecretRequest struct {
	Ref    int    `json:"ref"`
	Name   string `json:"name"`
	Length int    `json:"length"`
}

// BoxesRequest is the request of BoxesHold.
type BoxesRequest struct {
	Refs  []int  `json:"refs"`
	Value string `json:"value"`
}
