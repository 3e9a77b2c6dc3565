//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// contender is a server, and the quickest way that it offers to do each piece of work. Each way returns what the agent was shown.
type contender struct {
	name               string
	command, variables []string
	// forWork are flags that only actions and tables need. Starts and memory are measured without them.
	forWork []string
	// leave is a tool that must be called to end its browser.
	leave string

	open func(c *client, url string) string
	// review rates thirty rows and submits them, with real input.
	review func(c *client) string
	// click presses a button and shows the page. `awaited` is a text that takes a while to come, which a peer is told and qz is not.
	click func(c *client, id, name, awaited string) string
	view  func(c *client, url string) string
	// find knows only the row's text, and pick knows its CSS.
	find, pick func(c *client, wanted string) string
	screenshot func(c *client)
}

func grade(row int) int { return row % 4 }

var grades = []string{"A+", "A", "B", "C"}

func (b *bench) contenders() []*contender {
	modules := filepath.Join(b.root, "internal", "bench", "peers", "node_modules")
	return []*contender{b.qz(), b.playwright(modules), b.devTools(modules), b.agentBrowser(modules)}
}

func (b *bench) qz() *contender {
	return &contender{
		name: "qz", command: []string{b.program, "mcp", "--headless", "--isolated", "--browser", b.browser}, variables: []string{"QZ_HOME=" + b.home},
		open: func(c *client, url string) string {
			return c.call("tabs", `{"action": %q, "url": %q}`, map[bool]string{true: "open", false: "goto"}[c.calls == 0], url)
		},
		review: func(c *client) string {
			var steps []string
			for row := range 30 {
				steps = append(steps, fmt.Sprintf(`{"role": "combobox", "row": "Colleague %02d", "action": "select", "value": %q}`, row+1, grades[grade(row)]))
			}
			c.call("locate", `{"steps": [%s]}`, strings.Join(steps, ","))
			return c.call("locate", `{"name": "Submit reviews", "action": "click"}`)
		},
		click: func(c *client, _, name, _ string) string {
			return c.call("locate", `{"name": %q, "action": "click"}`, name)
		},
		// A first view comes with a navigation. One to a fragment loads nothing.
		view:       func(c *client, url string) string { return c.call("tabs", `{"action": "goto", "url": "%s#top"}`, url) },
		find:       func(c *client, text string) string { return c.call("find", `{"role": "button", "row": %q}`, text) },
		pick:       func(c *client, css string) string { return c.call("find", `{"target": %q}`, "css:"+css) },
		screenshot: func(c *client) { c.call("screenshot", `{}`) },
	}
}

func (b *bench) playwright(modules string) *contender {
	run := func(c *client, code string, values ...any) string {
		return c.call("browser_run_code_unsafe", `{"code": %q}`, "async page => {"+fmt.Sprintf(code, values...)+"}")
	}
	// Its result repeats the code, which must not pass for the page's text.
	result := func(text string) string { before, _, _ := strings.Cut(text, "### Ran Playwright"); return before }
	return &contender{
		name: "Playwright MCP", command: []string{"node", filepath.Join(modules, "@playwright", "mcp", "cli.js"), "--headless", "--isolated", "--executable-path", b.browser},
		// It would wait 500 ms after each call, though its code waits for what it needs.
		forWork: []string{"--timeout-settle", "0"},
		open:    func(c *client, url string) string { return c.call("browser_navigate", `{"url": %q}`, url) },
		review: func(c *client) string {
			return result(run(c, `for (let row = 0; row < 30; row++) { await page.click('[data-row="' + row + '"]'); await page.locator('[role=option]').nth(row %% 4).click() }
				await page.click('button'); return page.getByText('Reviews submitted').innerText()`))
		},
		click: func(c *client, id, _, awaited string) string {
			return result(run(c, `await page.click('#%s'); await page.getByText(%q).waitFor(); return page.innerText('body')`, id, map[bool]string{true: "Tick", false: awaited}[awaited == ""]))
		},
		view: func(c *client, _ string) string { return c.call("browser_snapshot", `{}`) },
		find: func(c *client, text string) string { return c.call("browser_find", `{"text": %q}`, text) },
		pick: func(c *client, css string) string {
			return c.call("browser_evaluate", `{"function": %q}`, fmt.Sprintf("() => document.querySelector('%s').innerText", css))
		},
		screenshot: func(c *client) { c.call("browser_take_screenshot", `{"type": "jpeg", "scale": "css"}`) },
	}
}

func (b *bench) devTools(modules string) *contender {
	snapshot := func(c *client, _ string) string { return c.call("take_snapshot", `{"pageId": 1}`) }
	uid := func(shown, what string, nth int) string {
		if found := regexp.MustCompile(`uid=(\S+) `+what).FindAllStringSubmatch(shown, -1); nth < len(found) {
			return found[nth][1]
		}
		return "none"
	}
	evaluate := func(c *client, code string) string {
		return c.call("evaluate_script", `{"pageId": 1, "function": %q, "waitForStableDom": false}`, "() => "+code)
	}
	return &contender{
		name: "chrome-devtools-mcp", variables: []string{"CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1"},
		command: []string{filepath.Join(modules, ".bin", "chrome-devtools-mcp"), "--headless", "--isolated", "-e", b.browser, "--no-usage-statistics", "--no-performance-crux"},
		open:    func(c *client, url string) string { return c.call("navigate_page", `{"pageId": 1, "url": %q}`, url) },
		// Its snapshot hides the options, so a script picks them.
		review: func(c *client) string {
			for row := range 30 {
				c.call("click", `{"pageId": 1, "uid": %q}`, uid(snapshot(c, ""), "combobox", row))
				evaluate(c, fmt.Sprintf("{ document.querySelectorAll('[role=option]')[%d].click(); return new Promise(requestAnimationFrame) }", grade(row)))
			}
			return c.call("click", `{"pageId": 1, "uid": %q, "includeSnapshot": true}`, uid(snapshot(c, ""), "button", 0))
		},
		click: func(c *client, _, name, _ string) string {
			return c.call("click", `{"pageId": 1, "uid": %q, "includeSnapshot": true}`, uid(snapshot(c, ""), `button "`+name, 0))
		},
		view: snapshot, find: snapshot,
		pick: func(c *client, css string) string {
			return evaluate(c, fmt.Sprintf("document.querySelector('%s').innerText", css))
		},
		screenshot: func(c *client) { c.call("take_screenshot", `{"pageId": 1, "format": "jpeg"}`) },
	}
}

func (b *bench) agentBrowser(modules string) *contender {
	batch := func(c *client, commands ...[]string) string {
		encoded, _ := json.Marshal(commands)
		return c.call("agent_browser_batch", `{"commands": %s, "bail": true}`, encoded)
	}
	snapshot := func(c *client, _ string) string { return c.call("agent_browser_snapshot", `{}`) }
	return &contender{
		name: "agent-browser", command: []string{filepath.Join(modules, "agent-browser", "bin", "agent-browser-linux-"+strings.Replace(runtime.GOARCH, "amd", "x", 1)), "mcp"},
		// Its batch tool is not among those that it lists by default.
		forWork:   []string{"--tools", "core,debug"},
		variables: []string{"AGENT_BROWSER_EXECUTABLE_PATH=" + b.browser, "AGENT_BROWSER_SOCKET_DIR=" + b.folder}, leave: "agent_browser_close",
		open: func(c *client, url string) string { return c.call("agent_browser_open", `{"url": %q}`, url) },
		review: func(c *client) string {
			var commands [][]string
			for row := range 30 {
				// It scrolls to nothing by itself.
				if row%8 == 0 {
					commands = append(commands, []string{"scrollintoview", fmt.Sprintf(`[data-row="%d"]`, row+3)})
				}
				commands = append(commands, []string{"click", fmt.Sprintf(`[data-row="%d"]`, row)}, []string{"click", fmt.Sprintf("[role=option]:nth-child(%d)", grade(row)+1)})
				// Without this, its next click comes before the rows are redrawn, and is lost.
				commands = append(commands, []string{"eval", "new Promise(requestAnimationFrame)"})
			}
			return batch(c, append(commands, []string{"click", "button"}, []string{"wait", "--text", "submitted"}, []string{"get", "text", "#status"})...)
		},
		click: func(c *client, id, _, awaited string) string {
			if awaited != "" {
				return batch(c, []string{"click", "#" + id}, []string{"wait", "--text", awaited}, []string{"get", "text", "body"})
			}
			return batch(c, []string{"click", "#" + id}, []string{"get", "text", "body"})
		},
		view: snapshot, find: snapshot,
		pick:       func(c *client, css string) string { return c.call("agent_browser_get_text", `{"selector": %q}`, css) },
		screenshot: func(c *client) { c.call("agent_browser_screenshot", `{"format": "jpeg"}`) },
	}
}
