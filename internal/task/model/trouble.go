package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"qz/internal/words"
)

// Errors that a new, smaller conversation mends.
var (
	ErrTooLong  = errors.New("the conversation does not fit the model's context")
	ErrNoImages = errors.New("the model takes no images")

	errCut = errors.New("its answer was cut off")
)

var (
	saysTooLong  = regexp.MustCompile(`(?i)context.(length|size|window)|prompt is too long|too many tokens|token limit|request_too_large`)
	saysNoImages = regexp.MustCompile(`(?i)image|vision|multimodal`)
	saysPassing  = regexp.MustCompile(`(?i)overloaded|rate.limit|server.error|api_error|timeout|unavailable|"code": ?(408|429|5\d\d)`)
	saysNoCredit = regexp.MustCompile(`(?i)insufficient_quota|exceeded_current_quota|spend.limit`)
)

// trouble is why an attempt failed.
type trouble struct {
	// status is 0 for an error within a stream, or with no answer at all.
	status        int
	message, body string
	// passes is true where another attempt may help, after `wait` if the service has said how long.
	passes bool
	wait   time.Duration
}

func (t trouble) Error() string { return t.String() }

func (t trouble) String() string {
	if t.status == 0 {
		return t.message
	}
	return words.Join(": ", fmt.Sprint("status ", t.status), t.message)
}

// troubleOf takes what no service said, such as a broken connection, for passing.
func troubleOf(err error) trouble {
	if known, ok := errors.AsType[trouble](err); ok {
		return known
	}
	return trouble{message: words.Line(err.Error(), 300), passes: true}
}

// saidIn reads an error's body. Services put its message at the top or under "error", or make "error" a text.
func saidIn(body string) trouble {
	var flat struct {
		Message string
		Error   json.RawMessage
	}
	var nested struct{ Message string }
	var text string
	_ = json.Unmarshal([]byte(body), &flat)
	_, _ = json.Unmarshal(flat.Error, &nested), json.Unmarshal(flat.Error, &text)
	return trouble{body: body, message: words.Line(cmp.Or(nested.Message, text, flat.Message, body), 400), passes: saysPassing.MatchString(body)}
}

// refusals is middleware for both SDKs, so that every service's refusal is read in one way.
func refusals(request *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	response, err := next(request)
	if err != nil || (response.StatusCode == http.StatusOK && strings.Contains(response.Header.Get("Content-Type"), "event-stream")) {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	refused := saidIn(string(body))
	if refused.status = response.StatusCode; refused.status == http.StatusOK {
		refused.message = "it is no stream of events: " + refused.message
		return nil, refused
	}
	refused.passes = slices.Contains([]int{408, 409, 429}, refused.status) || refused.status >= 500
	if told, err := strconv.ParseBool(response.Header.Get("X-Should-Retry")); err == nil {
		refused.passes = told
	}
	refused.passes, refused.wait = refused.passes && !saysNoCredit.MatchString(refused.body), retryAfter(response.Header)
	return nil, refused
}

func retryAfter(header http.Header) time.Duration {
	given, unit := header.Get("Retry-After-Ms"), time.Millisecond
	if given == "" {
		given, unit = header.Get("Retry-After"), time.Second
	}
	if amount, err := strconv.ParseFloat(given, 64); err == nil && amount >= 0 {
		return time.Duration(min(amount, 1e9) * float64(unit))
	}
	if moment, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(moment).Round(time.Second), 0)
	}
	return 0
}

func (t trouble) mendable(conversation *Conversation) error {
	hasImages := slices.ContainsFunc(conversation.Inputs, func(input Input) bool { return len(input.Images) > 0 })
	switch {
	case t.status == http.StatusTooManyRequests:
	case t.status == http.StatusRequestEntityTooLarge || saysTooLong.MatchString(t.body):
		return ErrTooLong
	case hasImages && saysNoImages.MatchString(t.body):
		return ErrNoImages
	}
	return nil
}
