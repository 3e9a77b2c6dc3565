package writes

import (
	"regexp"
	"slices"
	"strings"
)

// These words are from URLs and field names, which are mostly English whatever the language of the page.

type set map[string]bool

func setOf(words string) set {
	all := set{}
	for _, each := range strings.Fields(words) {
		all[each] = true
	}
	return all
}

func (s set) hasAny(words []string) bool {
	return slices.ContainsFunc(words, func(each string) bool { return s[each] })
}

var (
	safeMethods = setOf("get head options propfind report search query")

	// operationFields name a procedure, where one URL serves many.
	operationFields = setOf("action op operation operationname cmd command method do")

	// nestedOperation matches where JSON-RPC and JMAP put the name.
	nestedOperation = regexp.MustCompile(`^(params\.method|methodCalls\.\d+\.0)$`)

	writeVerbs = setOf(`save saved create add new insert update edit set change delete remove destroy clear purge reset
		send submit publish pay transfer buy checkout cancel close approve reject mark move rename replace merge upload
		import enable disable toggle revoke register signup subscribe unsubscribe invite execute exec restart authorize`)
	readVerbs = setOf(`search msearch query find lookup get list fetch load filter suggest suggestions autocomplete
		typeahead queries preview render parse markdown markup validate count poll heartbeat ping
		suche suchen recherche buscar busqueda busca cerca ricerca zoeken szukaj hledat poisk vorschau apercu`)
	//nolint:misspell // It is Spanish and Portuguese.
	computingVerbs = setOf("check calculate calcular calculer estimate translate convert availability")
	fetchingVerbs  = setOf("get fetch find lookup query list preview render validate")
	readEndings    = setOf("search query get autocomplete suggest preview")

	termFields   = setOf("q query search searchterm searchtext keyword keywords term draw")
	pagingFields = setOf(`page pagesize perpage size limit offset start length cursor after from sort sortby order orderby
		dir direction filter filters columns facets`)

	signInName = regexp.MustCompile(
		`\b(log ?(in|on)|sign ?(in|on)|authenticate|authn|sso|saml|2fa|mfa|two factor|auth (token|refresh))\b`)
	passwordField = regexp.MustCompile(`pass(word|wd|phrase)|^(pass|pwd|pw)$`)
	userField     = regexp.MustCompile(`^(j|wp)?(user(name|id)?|e?mail(address)?|log(in)?|identifier|name)$`)
	signInExtra   = regexp.MustCompile(
		`token|remember|redirect|return|next|continue|submit|commit|cookie|^(utf|lang|locale)`)
	// federationFields carry a sign-in from one site to another.
	federationFields = setOf("samlrequest samlresponse idtoken wresult granttype")
	settingsNouns    = setOf("settings preferences profile")
	accountNouns     = setOf("user users account accounts members email")

	analyticsEndpoints = setOf("collect track analytics telemetry metrics rum vitals webvitals pageview cspreport")
	analyticsNouns     = setOf("analytics telemetry tracking stats")
	eventNouns         = setOf("event events batch hit log")
	// analyticsShapes holds the fields by which Segment, Matomo, Plausible and PostHog are known on any host.
	analyticsShapes = [][]string{
		{"anonymousid", "type"}, {"anonymousid", "event"}, {"idsite", "rec"}, {"n", "u", "d"}, {"apikey", "event"},
	}
	analyticsHosts = strings.Fields(`google-analytics.com analytics.google.com doubleclick.net api.segment.io
		api-js.mixpanel.com api2.amplitude.com ingest.sentry.io nr-data.net i.posthog.com bat.bing.com
		browser-intake-datadoghq.com cloudflareinsights.com`)

	perLoadField = regexp.MustCompile(
		`(?i)csrf|xsrf|captcha|nonce$|^__(viewstate|eventvalidation)|(^_|authenticity_|verification|wp\w+)token$`)
	secretField = regexp.MustCompile(`pass(word|wd|phrase|code)|^(pass|pwd|pw|pin|cvc|cvv|otp)$`)
)

// isPerLoad reports whether a field's value differs each time the same form loads.
func isPerLoad(name string) bool { return perLoadField.MatchString(name) }
