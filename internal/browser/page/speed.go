package page

// MeasureSpeed reads what the browser has measured of a document.
var MeasureSpeed = survey[SpeedRequest, Speed]("measureSpeed")

// SpeedRequest says how many shifts and requests to list.
type SpeedRequest struct {
	Listed int `json:"listed"`
}

// Speed is the reply of MeasureSpeed. Moments count from the start of the document's navigation.
type Speed struct {
	LargestPaint *LargestPaint `json:"largestPaint"`
	// LoadedURL is the address that the document was loaded from, which a script may have changed since.
	LoadedURL string `json:"loadedURL"`
	IsLoading bool   `json:"isLoading"`

	// These are of the worst burst of layout shifts.
	ShiftScore float64       `json:"shiftScore"`
	ShiftCount int           `json:"shiftCount"`
	Shifts     []LayoutShift `json:"shifts"`

	Interactions int `json:"interactions"`
	// SlowestInteraction is nil if each took under 16 ms. It passes over one outlier for every 50 interactions.
	SlowestInteraction *Interaction `json:"slowestInteraction"`
	LongTasks          []LongTask   `json:"longTasks"`

	Requests int     `json:"requests"`
	Bytes    float64 `json:"bytes"`
	// Revalidated counts the requests that were answered with 304, whose size the page does not learn.
	Revalidated int `json:"revalidated"`
	// HiddenSizes counts the requests to other origins that keep their size from the page.
	HiddenSizes     int            `json:"hiddenSizes"`
	DroppedRequests int            `json:"droppedRequests"`
	Heaviest        []TimedRequest `json:"heaviest"`
	Slowest         []TimedRequest `json:"slowest"`
}

// LargestPaint is the Largest Contentful Paint.
type LargestPaint struct {
	Time      Milliseconds  `json:"time"`
	FirstByte Milliseconds  `json:"firstByte"`
	Element   *Culprit      `json:"element"`
	Picture   *TimedRequest `json:"picture"`
	// Blocker is the last to end of the requests that kept the page from being drawn.
	Blocker *TimedRequest `json:"blocker"`
	// LastCode is the last script, or answer to a script, that arrived before the paint.
	LastCode *TimedRequest `json:"lastCode"`
}

// LayoutShift is a shift, with the largest element that it moved.
type LayoutShift struct {
	Score   float64      `json:"score"`
	Time    Milliseconds `json:"time"`
	Down    float64      `json:"down"`
	Right   float64      `json:"right"`
	Element *Culprit     `json:"element"`
	// Below is an element above that one which is about as high as the move was long.
	Below *Culprit `json:"below"`
}

// Interaction is a click or key, from the input to the next paint.
type Interaction struct {
	Type     string       `json:"type"`
	Start    Milliseconds `json:"start"`
	Duration Milliseconds `json:"duration"`
	Delay    Milliseconds `json:"delay"`
	Handling Milliseconds `json:"handling"`
	Element  *Culprit     `json:"element"`
}

// TimedRequest is a request that has ended.
type TimedRequest struct {
	URL      string       `json:"url"`
	Start    Milliseconds `json:"start"`
	Duration Milliseconds `json:"duration"`
	// Waiting is the time to the response's first byte, or 0 if the server hides it.
	Waiting  Milliseconds `json:"waiting"`
	Bytes    float64      `json:"bytes"`
	IsCached bool         `json:"isCached"`
	Element  *Culprit     `json:"element"`
}
