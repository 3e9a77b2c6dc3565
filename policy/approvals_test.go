package policy

import "testing"

func TestSomethingPersonalHasAnApprovalOfItsOwn(t *testing.T) {
	const site = "https://maps.example"
	var approvals Approvals
	answer := func(action Action, verdict Verdict) {
		if _, err := approvals.Answer(approvals.Held("s1", "", action).ID, verdict); err != nil {
			t.Fatal(err)
		}
	}
	location, write := Action{Site: site, Personal: "location"}, Action{Site: site, What: "save"}

	answer(location, ApprovedSite)
	for range 2 {
		if !approvals.Claim("s1", "", location) {
			t.Error("the approval does not last for the session")
		}
	}
	camera := Action{Site: site, Personal: "camera"}
	for _, other := range []Action{write, camera, {Site: "https://other.example", Personal: "location"}} {
		if approvals.Claim("s1", "", other) {
			t.Errorf("the approval of the location covers %+v", other)
		}
	}
	if approvals.Claim("s2", "", location) {
		t.Error("the approval covers another session")
	}

	approvals.Held("s1", "", camera)
	answer(write, ApprovedSite)
	if approvals.Claim("s1", "", camera) {
		t.Error("the approval of the whole site covers the camera")
	}
}
