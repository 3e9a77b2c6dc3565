package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"qz/internal/browser"
	"qz/internal/daemon"
	"qz/internal/fault"
	"qz/policy"
)

func loginCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "login [URL]",
		Short: "Open qz's lasting profile, for you to sign in",
		Args:  cobra.MaximumNArgs(1),
	}
	return withClient(command, func(command *cobra.Command, args []string, client *daemon.Client) error {
		ctx, options := command.Context(), client.As.Options
		if options.HasOwnProfile() || options.Attach != "" {
			return usageError{errors.New("login is for the lasting profile, not for an isolated, confined or attached one")}
		}
		address, err := new(policy.Network).CheckURL(ctx, optionalArg(args, 0, "about:blank"))
		if err != nil {
			return usageError{err}
		}
		err = browser.Login{
			Home:    client.Home,
			Options: options,
			Release: func(ctx context.Context) error { return daemon.ReleaseProfile(ctx, client.Home) },
			Opening: explainLogin,
		}.Open(ctx, address)
		// After Ctrl-C no error is printed, but the person must hear that a sign-in may be lost.
		if ctx.Err() != nil && fault.Is(err, fault.BrowserUnavailable) {
			progress(err.Error())
		}
		return err
	})
}

// explainLogin tells the person, before they sign in, what will be kept.
func explainLogin(keepsCookies bool) {
	progress("sign in, then quit that browser; agents keep the login")
	if !keepsCookies {
		progress(`first choose "Continue where you left off" under Settings, On startup: ` +
			"without it, the browser drops most single sign-ons when it quits")
	}
	progress("a site that asks you to sign in again in every new tab cannot be kept this way: " +
		"sign in there on the agent's own tab, through `qz panel`")
}
