package engine

import (
	"context"
	"slices"
	"sync"

	"qz/internal/browser/cascade"
)

// StyleSession is a DevTools session for reading style rules. It is apart from the document's own session, because
// the browser reports every change of the nodes and sheets that a session has asked about, until the session ends.
type StyleSession struct {
	session *Session

	mu     sync.Mutex
	sheets map[string]StyleSheet
}

// StyleSheet says where a sheet comes from. Lines and columns count from 0.
type StyleSheet struct {
	StyleSheetID, SourceURL, SourceMapURL string
	// OwnerNode is the backend node id of its style or link element.
	OwnerNode int
	// IsInline is true for a sheet that is a part of its page's HTML. It then starts at StartLine.
	IsInline, IsConstructed bool
	StartLine               int
}

// OpenStyles opens a StyleSession for the frames of a session. The caller must close it, unless it is nil.
func (s *Session) OpenStyles(ctx context.Context) (*StyleSession, error) {
	session, err := s.page.openSession(ctx, s.target)
	if session == nil {
		return nil, err
	}
	styles := &StyleSession{session: session, sheets: map[string]StyleSheet{}}
	session.cdp.On("CSS.styleSheetAdded", func(params map[string]any) {
		var sheet StyleSheet
		if convert(params["header"], &sheet) == nil {
			styles.mu.Lock()
			defer styles.mu.Unlock()
			styles.sheets[sheet.StyleSheetID] = sheet
		}
	})
	if err == nil {
		err = session.Send(ctx, "DOM.getDocument", Params{"depth": 0}, nil)
	}
	if err == nil {
		err = session.Send(ctx, "CSS.enable", nil, nil)
	}
	return styles, err
}

// Close ends the session.
func (s *StyleSession) Close(ctx context.Context) error { return s.session.Detach(ctx) }

// Sheet returns the zero value for a sheet that the browser has not announced.
func (s *StyleSession) Sheet(id string) StyleSheet {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sheets[id]
}

// Rules returns the rules that match an element, and the element's id in this session.
func (s *StyleSession) Rules(ctx context.Context, backendNodeID int) (node int, rules cascade.Matched, err error) {
	var pushed struct{ NodeIDs [1]int }
	nodes := Params{"backendNodeIds": []int{backendNodeID}}
	if err := s.session.Send(ctx, "DOM.pushNodesByBackendIdsToFrontend", nodes, &pushed); err != nil {
		return 0, rules, err
	}
	node = pushed.NodeIDs[0]
	err = s.session.Send(ctx, "CSS.getMatchedStylesForNode", Params{"nodeId": node}, &rules)
	return node, rules, err
}

// Resolve returns what a value of a longhand would come to in an element.
func (s *StyleSession) Resolve(ctx context.Context, node int, property, value string) (string, error) {
	var reply struct{ Results [1]string }
	params := Params{"nodeId": node, "propertyName": property, "values": []string{value}}
	err := s.session.Send(ctx, "CSS.resolveValues", params, &reply)
	return reply.Results[0], err
}

// Attribute returns an attribute of an element, or "".
func (s *StyleSession) Attribute(ctx context.Context, backendNodeID int, name string) string {
	var reply struct{ Node struct{ Attributes []string } }
	if s.session.Send(ctx, "DOM.describeNode", Params{"backendNodeId": backendNodeID}, &reply) != nil {
		return ""
	}
	for pair := range slices.Chunk(reply.Node.Attributes, 2) {
		if pair[0] == name {
			return pair[len(pair)-1]
		}
	}
	return ""
}
