package engine

import "context"

// Grant gives an origin one of the browser's permissions, in the whole context. The browser stores nothing, and takes
// the permission back when the session ends.
func (s *Session) Grant(ctx context.Context, origin, permission string) error {
	params := Params{"permission": Params{"name": permission}, "setting": "granted", "origin": origin}
	if owner := s.page.context; !owner.isPersistent && !owner.isAttached {
		var reply struct {
			TargetInfo struct{ BrowserContextID string }
		}
		if err := s.Send(ctx, "Target.getTargetInfo", nil, &reply); err != nil {
			return err
		}
		params["browserContextId"] = reply.TargetInfo.BrowserContextID
	}
	return s.Send(ctx, "Browser.setPermission", params, nil)
}
