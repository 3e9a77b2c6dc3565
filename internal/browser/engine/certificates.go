package engine

import (
	"context"
	"errors"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/wait"
)

const certificateTimeout = 10 * time.Second

// CertificateJudge says whether to accept a bad certificate for a URL. `problem` is Chromium's name for the error. The
// browser reports a request whose certificate is refused as cancelled. A judge must not block.
type CertificateJudge func(address, problem string) bool

// JudgeCertificates has a judge decide for every context of the browser. The browser remembers no decision, but it goes
// on using a connection that it has made.
func (b *Browser) JudgeCertificates(ctx context.Context, judge CertificateJudge) error {
	return judgeInBrowser(ctx, b.browser, judge)
}

// JudgeCertificates is for a persistent context, which has its browser to itself.
func (c *Context) JudgeCertificates(ctx context.Context, judge CertificateJudge) error {
	return judgeInBrowser(ctx, c.context.Browser(), judge)
}

// JudgeCertificates has a judge decide for a page and its frames, in place of the browser's judge.
func (s *Session) JudgeCertificates(ctx context.Context, judge CertificateJudge) error {
	return judgeCertificates(ctx, s.cdp, judge)
}

func judgeInBrowser(ctx context.Context, browser playwright.Browser, judge CertificateJudge) error {
	cdp, err := browserSession(ctx, browser)
	if err != nil {
		return err
	}
	return judgeCertificates(ctx, cdp, judge)
}

func browserSession(ctx context.Context, browser playwright.Browser) (playwright.CDPSession, error) {
	if browser == nil {
		return nil, errors.New("the driver does not know the context's browser")
	}
	return wait.For(ctx, browser.NewBrowserCDPSession)
}

// judgeCertificates uses commands that are deprecated. Their successor can only accept every host's certificate.
func judgeCertificates(ctx context.Context, cdp playwright.CDPSession, judge CertificateJudge) error {
	send := func(ctx context.Context, method string, params Params) error {
		_, err := wait.For(ctx, func() (any, error) { return cdp.Send(method, params) })
		return err
	}
	cdp.On("Security.certificateError", func(params map[string]any) {
		address, _ := params["requestURL"].(string)
		problem, _ := params["errorType"].(string)
		answer := Params{"eventId": params["eventId"], "action": "cancel"}
		if judge(address, problem) {
			answer["action"] = "continue"
		}
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), certificateTimeout)
			defer cancel()
			_ = send(ctx, "Security.handleCertificateError", answer) // The request may have ended.
		}()
	})
	if err := send(ctx, "Security.enable", Params{}); err != nil {
		return err
	}
	return send(ctx, "Security.setOverrideCertificateErrors", Params{"override": true})
}
