package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/event"
	"qz/internal/browser/wait"
	"qz/internal/fault"
	"qz/internal/words"
	"qz/policy"
)

// refusedCertificate says why a URL's certificate has just been refused, and names the flag that would help. It returns
// "" if none has been.
func (t *Tab) refusedCertificate(address string) string {
	problem := t.profile.pool.certificates.refusedProblem(address)
	if problem == "" || t.trusts(address) {
		return ""
	}
	const format = "its certificate is not trusted (%s). The person can start qz with --trust-cert %s"
	problem = words.Join(": ", problem, certificateProblems[problem])
	return fmt.Sprintf(format, problem, t.secrets.Mask(words.Clip(hostOf(address), 100)))
}

// pageRefused keeps why the main frame's navigation has ended, since the browser shows no error page for it.
func (t *Tab) pageRefused(address, why string) {
	address = t.shownURL(address)
	text := fmt.Sprintf("%s did not load: %s.", words.Clip(address, 200), why)
	refusal := event.Event{Kind: event.RequestFailed, Text: text, URL: address}
	t.news.add(refusal)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.nav.refusal, t.nav.refusedAt = refusal, time.Now()
}

// noteRefusedPopup ends the wait for a popup whose certificate was refused. It gets no page, so it never becomes a tab.
func (t *Tab) noteRefusedPopup() {
	var address string
	t.updateOutside(func(w *outsideWork) {
		if time.Since(w.popupAnnounced) < announcedTimeout {
			address = w.popupURL
		}
	})
	if why := t.refusedCertificate(address); why != "" {
		t.updateOutside(func(w *outsideWork) { w.popupAnnounced, w.popupURL = time.Time{}, "" })
		text := fmt.Sprintf("a new tab for %s did not load: %s.", words.Clip(t.shownURL(address), 200), why)
		t.news.add(event.Event{Kind: event.PopupRefused, Text: text})
	}
}

// certificateFailure returns an error if a navigation since a moment has ended at a certificate, and left the page as
// it was after a number of documents.
func (t *Tab) certificateFailure(ctx context.Context, since time.Time, documents int) error {
	for {
		nav := t.navState()
		if nav.documents != documents || nav.startedAt.Before(since) {
			return nil
		}
		if nav.refusedAt.After(since) {
			t.news.remove(nav.refusal)
			return fault.New(fault.NavigationFailed, "%s", nav.refusal.Text)
		}
		// The driver may report the request after the end of its navigation.
		latest := t.profile.pool.certificates.latestRefusal()
		if latest.Before(since) || time.Since(latest) > refusalMatchDelay || wait.IsClosed(ctx.Done()) {
			return nil
		}
		_ = wait.Sleep(ctx, pollInterval) // The next round sees that the call has ended.
	}
}

func (t *Tab) trusts(address string) bool {
	return policy.IsLoopback(address) || t.owner.Access().Trusts(address)
}

// judgeCertificates gives the tab a judge of its own, if the browser's would not do. An attached browser has none.
func (t *Tab) judgeCertificates(ctx context.Context) {
	if t.profile.attached == nil && len(t.owner.Access().TrustedHosts) == 0 {
		return
	}
	// A browser that cannot do this refuses every bad certificate.
	_ = t.session.JudgeCertificates(ctx, func(address, problem string) bool {
		return t.profile.pool.certificates.record(address, problem, t.trusts(address))
	})
}

// noteCertificate tells the agent, once for each host, that an answer came with a bad certificate.
func (t *Tab) noteCertificate(address string) {
	accepted := t.profile.pool.certificates.acceptance(address)
	if accepted.problem == "" || !t.trusts(address) {
		return
	}
	host, why := hostOf(address), "--trust-cert names it"
	if _, isTold := t.toldCertificates.LoadOrStore(host, true); isTold {
		return
	}
	if policy.IsLoopback(address) {
		why = "it is a loopback host"
	}
	// Either the browser has used an older connection, or the server has a good certificate by now.
	when := ""
	if accepted.at.Before(t.navState().startedAt) {
		when = "earlier "
	}
	problem := cmp.Or(certificateProblems[accepted.problem], accepted.problem)
	text := fmt.Sprintf("%saccepted the untrusted certificate of %s (%s): %s", when, host, problem, why)
	t.news.add(event.Event{Kind: event.Certificate, Text: t.secrets.Mask(text)})
}

// borrowsTrust reports whether a tab's request could go over a connection that only another session's flag allowed. The
// browser shares a profile's connections among its tabs, and asks about a certificate only for a new one.
func (p *Profile) borrowsTrust(tab *Tab, request engine.RequestPaused) bool {
	address, usedHosts := request.URL, &p.interception.usedTrustedHosts
	if tab.owner.Access().Trusts(address) {
		usedHosts.Store(hostOf(address), true)
	}
	problem := p.pool.certificates.acceptance(address).problem
	if _, wasUsed := usedHosts.Load(hostOf(address)); !wasUsed || problem == "" || tab.trusts(address) {
		return false
	}
	isInUse := slices.ContainsFunc(p.allTabs(), func(other *Tab) bool { return other.trusts(address) })
	if !isInUse && p.proxy != nil {
		// The certificate may have been mended since, and a new connection will tell.
		p.proxy.Disconnect(address)
		usedHosts.Delete(hostOf(address))
		return false
	}
	p.pool.certificates.record(address, problem, false)
	return true
}
