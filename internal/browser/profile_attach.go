package browser

import (
	"context"
	"strings"

	"qz/internal/browser/engine/relay"
	"qz/internal/browser/wait"
	"qz/internal/config"
	"qz/internal/fault"
)

func (p *Pool) attach(ctx context.Context, options config.Options) (*Profile, error) {
	driver := p.currentDriver()
	attached, err := driver.Attach(ctx, options.Attach)
	if err != nil {
		return nil, err
	}
	profile := newProfile(p, driver)
	profile.attached, profile.context = attached, attached.Context
	return profile.start(ctx)
}

// holdsTarget reports whether a tab belongs to some session, through any connection to its browser.
func (p *Pool) holdsTarget(target string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range p.profiles {
		if entry.hasStarted() && entry.value.attached != nil && entry.value.attached.IsShown(target) {
			return true
		}
	}
	return false
}

// Foreign is a tab of an attached browser that belongs to no session.
type Foreign struct {
	relay.Target

	profile *Profile
}

// Foreign lists the person's own tabs without touching them.
func (p *Profile) Foreign(ctx context.Context) ([]Foreign, error) {
	targets, err := p.attached.Tabs(ctx)
	var foreign []Foreign
	for _, target := range targets {
		if strings.HasPrefix(target.URL, "http") && !p.pool.holdsTarget(target.TargetID) {
			foreign = append(foreign, Foreign{target, p})
		}
	}
	return foreign, err
}

// Borrow makes the person's tab one of a session's, under the id with which it was listed.
func (f Foreign) Borrow(call context.Context, id string, owner Owner) (*Tab, error) {
	if f.profile.pool.holdsTarget(f.TargetID) {
		return nil, ClosedError(id, "another session has it")
	}
	ctx, cancel := context.WithTimeout(call, elementTimeoutOf(call))
	defer cancel()
	page, err := f.profile.attached.PageOf(ctx, f.TargetID)
	if wait.IsDeadline(err) {
		return nil, fault.New(fault.ToolTimeout,
			"the person's tab %s does not answer: it is asleep, frozen or has a dialog open.", id).
			Advise("Ask the person to look at it, then list the tabs again; or open its URL in a tab of your own.")
	} else if err != nil {
		return nil, ClosedError(id, "the person closed it")
	}
	tab := f.profile.register(page, id, owner, nil)
	tab.borrowed = f.TargetID
	if _, err = owner.Network().CheckURL(ctx, page.URL()); err == nil {
		err = tab.unlessFrozen(ctx, 0, tab.connect)
	}
	if err != nil {
		tab.Leave(ctx)
		return nil, err
	}
	if len(owner.Mocks().List())+len(owner.Access().Credentials) > 0 {
		tab.rewire(ctx)
	}
	owner.Adopt(tab)
	return tab, nil
}
