package config

import "fmt"

// WhyNotFilm says how a secret could show in a video of a session with these options. It is empty if none could.
// A screenshot covers secrets, but that needs the page to itself, so a video cannot.
func (o Options) WhyNotFilm() string {
	const format = "the session has the secret %s, which a page could show"
	if len(o.Keys) > 0 {
		return fmt.Sprintf(format, o.Keys[0].Name)
	}
	if given := o.Access.Credentials; len(given) > 0 {
		return fmt.Sprintf(format, given[0].Name+" from "+given[0].Flag())
	}
	return ""
}

func (o Options) checkVideo() error {
	if why := o.WhyNotFilm(); o.Video && why != "" {
		return fmt.Errorf("--video is refused: %s. Leave it out, or sign in with --state", why)
	}
	return nil
}
