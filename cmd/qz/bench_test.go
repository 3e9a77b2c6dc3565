package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"
)

func (c *computer) timed(args ...string) float64 {
	began := time.Now()
	c.want(0, args)
	return time.Since(began).Seconds()
}

func BenchmarkTenSlowPages(b *testing.B) {
	c := newComputer(b)
	const read = `const read = async n => {
			const page = await qz.openTab(args.site + '/?ms=1000&n=' + n);
			await page.read();
			await page.close();
		};
		const pages = [...Array(10).keys()];`
	site := fmt.Sprintf(`{"site": %q}`, c.site.URL)
	c.write("together.js", read+"await Promise.all(pages.map(read))")
	c.write("in-turn.js", read+"for (const n of pages) await read(n)")
	c.want(0, []string{"read", c.site.URL})
	var together, inTurn float64
	for b.Loop() {
		together += c.timed("script", "--args", site, "together.js")
		inTurn += c.timed("script", "--args", site, "in-turn.js")
	}
	b.ReportMetric(together/float64(b.N), "s-together")
	b.ReportMetric(inTurn/float64(b.N), "s-in-turn")
	b.ReportMetric(together/inTurn, "ratio")
}

// peakMegabytes returns a process's peak resident memory, mapped files included. It needs Linux.
func peakMegabytes(b *testing.B, id int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", id))
	if err != nil {
		b.Fatal(err)
	}
	kilobytes, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kilobytes / 1000
}

func BenchmarkTables(b *testing.B) {
	const fill = `for (let from = 0; from < args.rows; from += 10000) {
		const rows = Array.from({length: 10000}, (_, k) => ({
			id: 'INV-' + (from + k),
			name: 'Customer ' + (from + k) * 7919 % 100003,
			amount: (from + k) * 37 % 5000 / 4,
			note: 'A sentence of an ordinary length, with an accent: é.',
			source: 'https://example.com/invoices?page=' + (from + k),
		}));
		await qz.call('data_store', {action: args.action, table: 'rows', key: 'id', rows}) }`
	for _, rows := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			c := newComputer(b)
			c.write("fill.js", fill)
			sums := map[string]float64{}
			for b.Loop() {
				c.want(0, []string{"data", "list"})
				for _, action := range []string{"insert", "upsert"} {
					args := fmt.Sprintf(`{"rows": %d, "action": %q}`, rows, action)
					sums["s-"+action] += c.timed("script", "--args", args, "fill.js")
				}
				sums["s-query"] += c.timed("call", "data_store",
					`{"action": "query", "table": "rows", "where": {"amount": {"gt": 100}}, "sort": "-name"}`)
				for _, format := range []string{"csv", "json", "md", "xlsx"} {
					// In a new daemon, the peak of memory comes from this export alone.
					c.want(0, []string{"stop"})
					c.want(0, []string{"data", "list"})
					sums["s-"+format] += c.timed("data", "export", "rows", "rows."+format, "--force")
					sums["MB-"+format] += peakMegabytes(b, c.status().PID)
				}
				c.want(0, []string{"data", "drop", "rows"})
			}
			for name, sum := range sums {
				b.ReportMetric(sum/float64(b.N), name)
			}
		})
	}
}
