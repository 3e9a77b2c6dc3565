// Package refusal names the reasons for refusing a connection that the person can lift. Each ends the sentence
// "HOST is …". Journals store these strings.
package refusal

const (
	// Unlisted is lifted by naming the place as a host or a site.
	Unlisted = "outside this session's sites and hosts"
	// OtherPort is lifted by naming the place as a site.
	OtherPort = "on a port other than 80 and 443"
	// PrivateAddress is lifted by naming the place as a site.
	PrivateAddress = "at a private address, which only a named site may have"
	// Loopback is lifted by --allow-loopback.
	Loopback = "on this computer, which needs --allow-loopback"
)
