package tools

import (
	"fmt"
	"testing"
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
