package tools

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"qz/internal/config"
	"qz/internal/dev/rig"
)

func BenchmarkReviewForm(b *testing.B) {
	agent, site, _ := open(b, reviewPage(b))
	for b.Loop() {
		rateAll(b, agent, site)
		b.StopTimer()
		agent.Call("tabs", `{"action": "reload"}`).OK()
		b.StartTimer()
	}
}

func BenchmarkClickOnAPageThatIsNeverIdle(b *testing.B) {
	agent, _, _ := open(b, `<p id="clock"></p><button onclick="more.hidden = !more.hidden">Toggle</button>
		<p id="more">More</p><script>setInterval(() => clock.textContent = Date.now(), 50);
		(async () => { for (;;) await fetch('/api?ms=20000') })()</script>`)
	for b.Loop() {
		agent.Call("locate", `{"name": "Toggle", "action": "click"}`).OK("More")
	}
}

func BenchmarkScreenshot(b *testing.B) {
	agent, _, _ := open(b, reviewPage(b))
	for b.Loop() {
		agent.Call("screenshot", `{}`).OK()
	}
}

func BenchmarkBigTable(b *testing.B) {
	for _, rows := range []int{1000, 10_000} {
		agent, _, _ := open(b, ordersPage(rows))
		for _, each := range []struct{ name, tool, args string }{
			{"reload", "tabs", `{"action": "reload"}`},
			{"find", "find", `{"role": "button", "row": "Order 777"}`},
			{"findByName", "find", `{"name": "Order 777"}`},
			{"findByText", "find", `{"text": "Order 777"}`},
			{"click", "locate", `{"role": "button", "row": "Order 777", "action": "click"}`},
			{"wholeTree", "read", `{"mode": "tree"}`},
		} {
			b.Run(fmt.Sprintf("%d/%s", rows, each.name), func(b *testing.B) {
				for b.Loop() {
					agent.Call(each.tool, "%s", each.args).OK()
				}
			})
		}
		agent.Leave()
	}
}

// BenchmarkHolding clicks by turns in a session that holds writes and in one that does not. Each has a browser of its
// own, since a browser's requests are all intercepted or none is.
func BenchmarkHolding(b *testing.B) {
	site := rig.NewSite(b, map[string]string{"index.html": `<p id="out">0</p>
		<button onclick="out.textContent++">Count</button>
		<button onclick="fetch('/api').then(() => out.textContent++)">Load</button>`})
	holding := shared.Agent(b, config.Options{Confirm: "strict"})
	plain := shared.Agent(b, config.Options{Confirm: "never", Isolated: true})
	agents := []*rig.Agent{holding, plain}
	for _, agent := range agents {
		agent.Call("tabs", `{"url": %q}`, site.URL).OK()
	}
	for _, name := range []string{"Count", "Load"} {
		b.Run(name, func(b *testing.B) {
			var took [2][]time.Duration
			for b.Loop() {
				for at, agent := range agents {
					began := time.Now()
					agent.Call("locate", `{"name": %q, "action": "click"}`, name).OK()
					took[at] = append(took[at], time.Since(began))
				}
			}
			median := func(all []time.Duration) float64 {
				return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
			}
			b.ReportMetric(median(took[0]), "ms-holding")
			b.ReportMetric(median(took[1]), "ms-plain")
			b.ReportMetric(median(took[0])/median(took[1]), "ratio")
		})
	}
}
