package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"qz/internal/browser"
	"qz/internal/daemon"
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
		if err := daemon.ReleaseProfile(ctx, client.Home); err != nil {
			return err
		}
		progress("sign in, then quit that browser; agents keep the login")
		return browser.Login(ctx, client.Home, options, address)
	})
}
