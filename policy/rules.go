package policy

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"qz/internal/passwords"
	"qz/internal/refusal"
)

const (
	maxSites       = 4
	maxHosts       = 200
	maxRateSeconds = 600
	operatorPolicy = "the operator's policy"
)

// Reach says where a session may connect, as given by its flags.
type Reach struct {
	Sites         []string `json:"sites,omitempty"`
	Hosts         []string `json:"hosts,omitempty"`
	Public        bool     `json:"public,omitempty"`
	AllowLoopback bool     `json:"allowLoopback,omitempty"`
	Block         []string `json:"block,omitempty"`
	// Rates are rate limits such as "example.com=2": the least number of seconds between navigations to that host.
	Rates []string `json:"rates,omitempty"`
	// Fenced confines a session even if it names no site or host.
	Fenced bool `json:"fenced,omitempty"`
}

// Confined reports whether the session may connect only to the places that it lists.
func (r Reach) Confined() bool { return r.Fenced || r.Public || len(r.Sites)+len(r.Hosts) > 0 }

// Rules is a validated Reach, combined with the operator's policy.
type Rules struct {
	sites                      []site
	hosts                      []hostRule
	confined, public, loopback bool
	blocks                     []string
	rates                      map[string]time.Duration
	operator                   Operator
}

// Rules validates the reach. It returns an error, with the reason, for a rule that could match nothing or too much.
func (r Reach) Rules(operator Operator) (*Rules, error) {
	rules := &Rules{
		confined: r.Confined(),
		public:   r.Public,
		loopback: r.AllowLoopback,
		operator: operator,
		rates:    map[string]time.Duration{},
	}
	switch {
	case len(r.Sites) > maxSites:
		return nil, fmt.Errorf("a session has up to %d sites, not %d; further names can be hosts", maxSites, len(r.Sites))
	case len(r.Hosts) > maxHosts:
		return nil, fmt.Errorf("a session has up to %d hosts, not %d", maxHosts, len(r.Hosts))
	case r.Public && operator.ForbidsPublic:
		return nil, fmt.Errorf("%s forbids going to any public site; name the sites with --site", operatorPolicy)
	}
	return rules, errors.Join(
		addEach("site", r.Sites, rules.addSite),
		addEach("host", r.Hosts, rules.addHost),
		addEach("block", slices.Concat(r.Block, operator.Block), rules.addBlock),
		addEach("rate", r.Rates, rules.addRate),
		rules.checkBlocks(),
	)
}

func addEach(kind string, given []string, add func(string) error) error {
	for _, one := range given {
		if err := add(one); err != nil {
			return fmt.Errorf("%s %.200q is refused: %w", kind, passwords.HideInText(one), err)
		}
	}
	return nil
}

func (r *Rules) addSite(given string) error {
	found, err := parseSite(given)
	literal, isLiteral := parseAddress(found.host)
	switch {
	case err != nil:
		return err
	case r.operator.ForbidsPrivate && (isLoopbackHost(found.host) || (isLiteral && !isPublic(literal))):
		return fmt.Errorf("%s forbids private sites", operatorPolicy)
	case isLoopbackHost(found.host) && !r.loopback:
		return errors.New("it is on this computer, which needs --allow-loopback")
	case !slices.Contains(r.sites, found):
		r.sites = append(r.sites, found)
	}
	return nil
}

func (r *Rules) addHost(given string) error {
	rule, err := parseHostRule(given)
	r.hosts = append(r.hosts, rule)
	return err
}

func (r *Rules) addBlock(given string) error {
	domain, err := parseDomain(given)
	r.blocks = append(r.blocks, domain)
	return err
}

func (r *Rules) addRate(given string) error {
	host, number, _ := strings.Cut(given, "=")
	seconds, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(number), "s"), 64)
	if err != nil || !(seconds > 0 && seconds <= maxRateSeconds) {
		return fmt.Errorf("a rate is HOST=SECONDS, with seconds over 0 and up to %d", maxRateSeconds)
	}
	domain, err := parseDomain(host)
	r.rates[domain] = max(r.rates[domain], time.Duration(seconds*float64(time.Second)))
	return err
}

func (r *Rules) checkBlocks() error {
	for _, named := range r.sites {
		if r.isBlocked(named.host) {
			return fmt.Errorf("site %q is blocked, so it could match nothing", named)
		}
	}
	return nil
}

func (r *Rules) isBlocked(host string) bool {
	return slices.ContainsFunc(r.blocks, func(domain string) bool { return inDomain(host, domain) })
}

func (r *Rules) isSite(host string, port uint16) bool {
	return slices.ContainsFunc(r.sites, func(named site) bool { return named.is(host, port) })
}

// lists reports whether a name is a subdomain of a site, or one of the hosts.
func (r *Rules) lists(host string) bool {
	return slices.ContainsFunc(r.sites, func(named site) bool { return named.hasSubdomain(host) }) ||
		slices.ContainsFunc(r.hosts, func(rule hostRule) bool { return rule.matches(host) })
}

// refusesName returns the reason to refuse a host and port that can be known without DNS, or "".
func (r *Rules) refusesName(host string, port uint16) string {
	switch {
	case r.isBlocked(host):
		return "on the block list"
	case !r.confined || r.isSite(host, port):
		return ""
	case !r.public && !r.lists(host):
		return refusal.Unlisted
	case !isWebPort(port):
		return refusal.OtherPort
	}
	return ""
}

// refusesAddress returns the reason to refuse an address that a host has resolved to, or "".
func (r *Rules) refusesAddress(host string, port uint16, address netip.Addr) string {
	public := isPublic(address)
	switch {
	case r.isBlocked(unwrap(address).String()):
		return "at an address on the block list"
	case public && r.operator.ForbidsPublic && !r.confined:
		return "a public site that the session did not name, which " + operatorPolicy + " forbids"
	case !public && r.operator.ForbidsPrivate:
		return "at a private address, which " + operatorPolicy + " forbids"
	case public || !r.confined:
		return ""
	case !r.isSite(host, port):
		return refusal.PrivateAddress
	case !r.loopback && isThisComputer(unwrap(address)):
		return refusal.Loopback
	}
	return ""
}

// Within reports whether these rules allow nothing that the outer ones do not.
func (r *Rules) Within(outer *Rules) bool {
	for _, domain := range outer.blocks {
		if !r.isBlocked(domain) {
			return false
		}
	}
	for domain, interval := range outer.rates {
		if r.rates[domain] < interval {
			return false
		}
	}
	if !outer.confined {
		return true
	}
	if !r.confined || (r.public && !outer.public) {
		return false
	}
	// A named site may have a private address, so only the same site covers it.
	widerSite := func(named site) bool { return !slices.Contains(outer.sites, named) || (r.loopback && !outer.loopback) }
	widerHost := func(rule hostRule) bool {
		// A wildcard rule is checked as the name "*.example.com", which only a wildcard or a site can match.
		return !outer.public && !outer.lists(rule.String())
	}
	return !slices.ContainsFunc(r.sites, widerSite) && !slices.ContainsFunc(r.hosts, widerHost)
}

// Scope names the sites whose tables a confined session may use. It returns "" for a session that is not confined.
func (r *Rules) Scope() string {
	var names []string
	for _, named := range r.sites {
		names = append(names, named.String())
	}
	if len(names) == 0 {
		for _, rule := range r.hosts {
			names = append(names, rule.String())
		}
	}
	if r.public {
		names = append(names, "(public)")
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// String says where a confined session may go.
func (r *Rules) String() string {
	var places []string
	for _, named := range r.sites {
		places = append(places, named.String())
	}
	for _, rule := range r.hosts {
		places = append(places, rule.String())
	}
	if r.public {
		places = append(places, "any public site")
	}
	if r.confined && places == nil {
		return "no site"
	}
	return strings.Join(places, ", ")
}
