package browser

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"time"

	"qz/internal/browser/durable"
	"qz/internal/browser/event"
	"qz/internal/browser/page"
	"qz/internal/words"
)

// RecordedStep is one thing that the person did. It has an Action, a Move or an Answer.
type RecordedStep struct {
	Tab  *Tab
	Time time.Time
	// From and URL are the tab's address before and after the step.
	From, URL string

	page.Input
	// Move is an action of the tabs tool, and Address is where it led.
	Move, Address string
	// Answer is "accept" or "dismiss". HasText is true if Value is the text for a prompt.
	Answer  string
	HasText bool

	// Receipt is set for an Action or an Answer, and Arrival for a Move. They are what qz's own call would have given.
	Receipt *Receipt
	Arrival *Arrival
	// Effects are what the tab's pages did from this step until the next.
	Effects event.Effects

	// number is the step's number among its tab's actions, and documents counts the tab's documents before it.
	number, documents int
	doc               *document
	// query, if set, replaces that of Target.
	query  *durable.Query
	before []page.Cue
	// isConfirmed is true if the browser saw something come of a tentative click.
	isConfirmed, isDownload bool
	outcome                 stepOutcome
}

func (s *RecordedStep) isKept() bool {
	return s.Move != "" || s.Answer != "" || (s.Action != "" && (!s.Tentative || s.isConfirmed))
}

func (s *RecordedStep) setsSameField(other *RecordedStep) bool {
	return other.Tab == s.Tab && other.Action == s.Action && other.Target.Element.Token == s.Target.Element.Token
}

// absorb takes over what came of a later step that is left out.
func (s *RecordedStep) absorb(later *RecordedStep) {
	s.URL = later.URL
	s.outcome.view = cmp.Or(later.outcome.view, s.outcome.view)
	s.outcome.news = append(s.outcome.news, later.outcome.news...)
	s.Effects = joinedEffects(s.Effects, later.Effects)
}

// tidied leaves out what turned out to be no step. A field that the person corrected is set once, unless a step other
// than setting fields came between.
func tidied(all []*RecordedStep) (kept []*RecordedStep) {
	latest := map[*Tab]*RecordedStep{}
	// The steps from index `form` on only set fields.
	form := 0
	var early event.Effects
	for _, step := range all {
		isKept := step.isKept()
		if isKept && step.Replaces {
			// A list may decide which fields there are, so it is corrected only if nothing has followed it.
			at := slices.IndexFunc(kept[form:], step.setsSameField)
			if at >= 0 && (step.Action == "fill" || form+at == len(kept)-1) {
				earlier := kept[form+at]
				earlier.Value, earlier.Password, isKept = step.Value, step.Password || earlier.Password, false
			}
		}
		switch {
		case isKept:
			kept, latest[step.Tab] = append(kept, step), step
			if step.Action == "select" && step.Replaces {
				form = len(kept) - 1
			} else if !step.Replaces {
				form = len(kept)
			}
		case latest[step.Tab] != nil:
			latest[step.Tab].absorb(step)
		default:
			early = joinedEffects(early, step.Effects)
		}
	}
	if len(kept) > 0 {
		kept[0].Effects = joinedEffects(early, kept[0].Effects)
	}
	return kept
}

// complete makes the step's Receipt or Arrival.
func (s *RecordedStep) complete() {
	var activity event.Activity
	for _, each := range s.outcome.news {
		activity.Events = append(activity.Events, s.Tab.eventsOf(each.items, each.omitted)...)
	}
	s.Tab.markPlaceReported()
	if s.Move != "" {
		view := cmp.Or(s.outcome.view, &View{Tab: s.Tab.ID, URL: s.URL})
		s.Arrival = &Arrival{View: *view, Activity: activity, Download: s.isDownload}
		return
	}
	s.Receipt = &Receipt{Tab: s.Tab.ID, Page: s.outcome.view, Activity: activity, Queries: map[int]*durable.Query{}}
	if s.outcome.view == nil && s.URL != s.From {
		s.Receipt.URL = s.URL
	}
	if s.Answer != "" {
		s.Receipt.Done = []string{pastTenses[s.Answer] + " the dialog."}
		return
	}
	s.Receipt.Completed, s.Receipt.FirstAction = 1, s.number
	if s.Target != nil {
		s.resolve()
	}
	s.Receipt.Done = []string{s.sentence() + "."}
}

// resolve lists the elements of an action, as qz's own would have used them.
func (s *RecordedStep) resolve() {
	use := func(element page.Description, how string) *Resolved {
		s.Receipt.Resolved = append(s.Receipt.Resolved, Resolved{Element: s.doc.element(element), Step: 1, Use: how})
		return &s.Receipt.Resolved[len(s.Receipt.Resolved)-1]
	}
	target := s.Target.Element
	actedOn := use(target, "")
	actedOn.Effect = s.outcome.click
	s.Receipt.Queries[1] = cmp.Or(s.query, steadied(actedOn.Element, s.Target))
	if s.Target.IsRevealed {
		use(target, durable.UseRevealed)
	}
	if s.Destination != nil {
		use(s.Destination.Element, "destination").Query = &s.Destination.Query
	}
	if pick := s.Pick; pick != nil {
		use(target, durable.UseOpened)
		if pick.Search != nil {
			use(*pick.Search, durable.UseSearched)
		}
		use(pick.Option, "option")
		if pick.StaysOpen {
			use(target, durable.UseClosed)
		}
	}
}

// steadied is Tab.steady for a page that may have gone.
func steadied(element *Element, pinned *page.Pinned) *durable.Query {
	query := pinned.Query
	others := func() (all []durable.Query) {
		for _, place := range pinned.Places {
			all = append(all, place.Query)
		}
		return all
	}
	makeSteady(element, &query, others, func(candidate durable.Query) bool {
		pattern, err := regexp.Compile("(?i)" + candidate.Steady.Pattern())
		return err == nil && slices.ContainsFunc(pinned.Places, func(place page.Place) bool {
			isSame := place.Query.Row == candidate.Row && reflect.DeepEqual(place.Query.Within, candidate.Within)
			return isSame && !slices.ContainsFunc(place.Rivals, pattern.MatchString)
		})
	})
	return &query
}

var pastTenses = map[string]string{
	"click": "Clicked", "doubleClick": "Double-clicked", "rightClick": "Right-clicked", "hover": "Hovered over",
	"fill": "Filled", "check": "Checked", "uncheck": "Unchecked", "accept": "Accepted", "dismiss": "Dismissed",
}

// sentence says what an action did. It leaves out what was typed, which may be a password.
func (s *RecordedStep) sentence() string {
	switch subject := nameOfPinned(s.Target); s.Action {
	case "press":
		return words.Join(" in ", "Pressed "+s.Value, subject)
	case "select":
		return fmt.Sprintf("Selected %s in %s", words.Quote(s.Value), subject)
	case "upload":
		return fmt.Sprintf("Gave %s to %s", words.Count(len(s.Files), "file"), subject)
	case "drag":
		return fmt.Sprintf("Dragged %s %s %s", subject, cmp.Or(s.Place, "to"), nameOfPinned(s.Destination))
	default:
		return pastTenses[s.Action] + " " + subject
	}
}

func nameOfPinned(pinned *page.Pinned) string {
	if pinned == nil {
		return ""
	}
	name := cmp.Or(pinned.Element.Role, pinned.Element.Tag)
	if label := cmp.Or(pinned.Element.Name, pinned.Element.Text, pinned.Query.Text); label != "" {
		name += " " + words.Quote(label)
	}
	return name
}
