package page

import "qz/internal/browser/durable"

// A round trip to the page costs more than most commands do. So Search and Settle can go on to run the commands that
// usually follow them, and return those replies too. The inspector leaves out any reply that it cannot be sure of, and
// the caller then sends that command itself. Either way the same code runs in the page.

// Plan tells Search how the action will go on if there is exactly one match. It is followed only in a main frame that
// shows no other frames, since another frame might have a better match.
type Plan struct {
	// Aim asks for Aim at the match.
	Aim Need `json:"aim,omitempty"`
	// Field asks for FieldFor. If the action will use that field straight away, it also asks for Aim at it.
	Field bool `json:"field"`
	// BeforeOpen asks for BeforeOpen, if that field is a closed dropdown.
	BeforeOpen bool `json:"beforeOpen"`
	// Baseline asks for TakeBaseline once the aim has succeeded.
	Baseline bool `json:"baseline"`
	// Durable asks for a durable query. A loose match gets one anyway.
	Durable bool `json:"durable"`
	// ExactOnly is true if a loose match will not be acted on.
	ExactOnly bool `json:"exactOnly"`
}

// Prepared holds the replies to a Plan.
type Prepared struct {
	// Durable is the first of the DurableQueries that finds only the match.
	Durable     *durable.Query `json:"durable"`
	Field       *Field         `json:"field"`
	BeforeOpen  bool           `json:"beforeOpen,omitempty"`
	Aimed       *Aimed         `json:"aimed"`
	HasBaseline bool           `json:"hasBaseline,omitempty"`
}

// Aimed is the reply of Aim, and what it was asked.
type Aimed struct {
	Ref  int  `json:"ref"`
	Need Need `json:"need"`
	Spot Spot `json:"spot"`
}

// FollowUp lists what Settle should go on to do. At most one of the first three is set.
type FollowUp struct {
	// Option asks for FindOption, and for Aim at the option if only one matches exactly.
	Option   *OptionRequest `json:"option,omitempty"`
	Choice   *ChoiceRequest `json:"choice,omitempty"`
	ReadBack *Expected      `json:"readBack,omitempty"`
	// Compare is run last, after a quiet frame, if the choice or field is as it should be and the document shows no
	// frames. That choice or field is added to its Fields.
	Compare *CompareRequest `json:"compare,omitempty"`
}

// Answers holds the replies to a FollowUp.
type Answers struct {
	Option   *OptionSearch `json:"option"`
	Aimed    *Aimed        `json:"aimed"`
	Choice   *Choice       `json:"choice"`
	ReadBack *Reading      `json:"readBack"`
	Changes  *Changes      `json:"changes"`
}
