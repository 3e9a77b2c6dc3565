// Package mock holds a session's mocks: made-up answers to the requests that match a pattern.
package mock

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"qz/internal/fault"
	"qz/internal/words"
)

const (
	mostMocks   = 100
	longestURL  = 2000
	largestBody = 2 << 20
)

var methodName = regexp.MustCompile(`^[A-Z][A-Z-]{0,19}$`)

// Mock is one made-up answer. It does not change once it is in a Set.
type Mock struct {
	URL string `json:"url"`
	// Method is empty for any.
	Method string `json:"method,omitempty"`
	Status int    `json:"status,omitempty"`
	Body   string `json:"-"`
	// Delay is in seconds.
	Delay float64 `json:"delay,omitempty"`
	// Abort ends the request with a network error.
	Abort bool `json:"abort,omitempty"`
	// Times is how many requests it answers, or 0 for all.
	Times int `json:"times,omitempty"`

	pattern *regexp.Regexp
}

// New validates a mock, and fills in its defaults.
func New(m Mock) (*Mock, error) {
	m.Method = strings.ToUpper(strings.TrimSpace(m.Method))
	if slices.Contains([]string{"*", "ANY", "ALL"}, m.Method) {
		m.Method = ""
	}
	pattern := normalize(m.URL)
	scheme := strings.TrimSuffix(hasScheme.FindString(pattern), "://")
	switch {
	case pattern == "":
		return nil, fault.New(fault.InvalidArguments, "add needs url, such as */api/orders.")
	case len(m.URL) > longestURL:
		return nil, fault.New(fault.LimitExceeded, "a mock's url has up to %d characters.", longestURL)
	case len(m.Body) > largestBody:
		return nil, fault.New(fault.LimitExceeded, "a mock's body has up to %d MiB.", largestBody>>20)
	case !slices.Contains([]string{"", "*", "http", "https", "http*"}, scheme):
		return nil, fault.New(fault.InvalidArguments, "a mock answers only http and https, not %s.", words.Clip(scheme, 20))
	case m.Method != "" && !methodName.MatchString(m.Method):
		return nil, fault.New(fault.InvalidArguments, "method is one word, such as POST, not %s.", words.Quote(m.Method))
	case m.Abort && (m.Status != 0 || m.Body != ""):
		return nil, fault.New(fault.InvalidArguments, "abort gives no answer, so it cannot go with status or body.")
	case !m.Abort:
		m.Status = cmp.Or(m.Status, http.StatusOK)
	}
	var err error
	if m.pattern, err = compile(pattern); err != nil {
		return nil, fault.New(fault.InvalidArguments, "url %s is not a pattern.", words.Quote(m.URL))
	}
	return &m, nil
}

// Outcome says what a request gets.
func (m *Mock) Outcome() string {
	outcome := fmt.Sprint(m.Status)
	if m.Abort {
		outcome = "network error"
	}
	if m.Delay > 0 {
		outcome += fmt.Sprintf(" after %v s", m.Delay)
	}
	return outcome
}

func (m *Mock) String() string {
	return words.Join(" ", m.Method, words.Line(m.URL, 120), "→", m.Outcome())
}

// State is a mock, and how many requests it has answered.
type State struct {
	*Mock
	Answered int `json:"answered"`
}

// IsUsedUp reports whether the mock has answered as many times as it may.
func (s State) IsUsedUp() bool { return s.Times > 0 && s.Answered >= s.Times }

// Set is the mocks of one session. It may be used from any goroutine, and its zero value is empty.
type Set struct {
	mu      sync.Mutex
	states  []State
	answers atomic.Int64
}

// Add adds a mock. One without Times replaces another such for the same URL and method.
func (s *Set) Add(added *Mock) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.states = slices.DeleteFunc(s.states, func(old State) bool {
		isSame := old.URL == added.URL && old.Method == added.Method && old.Times+added.Times == 0
		return isSame || (old.IsUsedUp() && len(s.states) >= mostMocks)
	})
	if len(s.states) >= mostMocks {
		return fault.New(fault.LimitExceeded, "this session has %d mocks, which is the most it may.", mostMocks).
			Advise("Remove some with action=clear.")
	}
	s.states = append(s.states, State{Mock: added})
	return nil
}

// Remove removes the mocks for which a test holds, and returns them.
func (s *Set) Remove(test func(*Mock) bool) (removed []State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.states = slices.DeleteFunc(s.states, func(each State) bool {
		if !test(each.Mock) {
			return false
		}
		removed = append(removed, each)
		return true
	})
	return removed
}

// List returns the mocks, oldest first.
func (s *Set) List() []State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]State{}, s.states...)
}

// Answers counts the requests that the set's mocks have ever answered.
func (s *Set) Answers() int { return int(s.answers.Load()) }

// BrowserPatterns returns patterns with which the browser pauses every request that a mock may answer.
func (s *Set) BrowserPatterns() (patterns []string) {
	for _, each := range s.List() {
		if !each.IsUsedUp() {
			patterns = append(patterns, each.browserPattern())
		}
	}
	return patterns
}

// find returns the mock for a request, or nil. Those with Times come first, oldest first, so that they can make a
// sequence. Of the others, the newest wins. The caller holds the lock.
func (s *Set) find(method, address string) (found *State) {
	for at := range s.states {
		each := &s.states[at]
		if each.IsUsedUp() || (each.Method != "" && each.Method != method) || !each.matchesURL(address) {
			continue
		}
		if found = each; each.Times > 0 {
			break
		}
	}
	return found
}

// Has reports whether a mock would answer a request.
func (s *Set) Has(method, address string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.find(method, address) != nil
}

// Take returns the mock for a request, and counts that as one of its answers. It returns nil if there is none.
func (s *Set) Take(method, address string) *Mock {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.find(method, address)
	if found == nil {
		return nil
	}
	found.Answered++
	s.answers.Add(1)
	return found.Mock
}
