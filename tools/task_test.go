package tools

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"qz/internal/config"
	"qz/internal/dev/rig"
	"qz/policy"
)

// services has one service for each wire format.
var services = []string{"deepseek", "openai", "anthropic"}

// agentWithModel returns a client with a scripted model, to whose service the person has agreed.
func agentWithModel(t *testing.T, service string, options config.Options, answer func(rig.Seen) rig.Says) *rig.Agent {
	budget := options.Model.Budget
	options.Isolated = true
	options.Model = config.Model{
		Choice:  service + "/scripted",
		URL:     rig.NewModel(t, answer),
		Key:     rig.ModelKey,
		Context: cmp.Or(options.Model.Context, 100_000),
		Budget: config.Budget{
			Steps:   cmp.Or(budget.Steps, 100),
			Tokens:  cmp.Or(budget.Tokens, 1e7),
			Seconds: cmp.Or(budget.Seconds, 300),
		},
	}
	agent := shared.Agent(t, options)
	id := agent.Call("task", `{"action": "start", "goal": "Nothing may be sent yet."}`).
		Fails("APPROVAL_REQUIRED", "to the model service "+options.Model.URL).Match(`ap_\w+`)
	agent.Answer(id, policy.ApprovedOnce)
	return agent
}

func forEachService(t *testing.T, test func(t *testing.T, service string)) {
	for _, service := range services {
		t.Run(service, func(t *testing.T) {
			t.Parallel()
			test(t, service)
		})
	}
}

// assertTold fails the test unless what the model was told has each part. A model's script may call it.
func assertTold(t *testing.T, told string, parts ...string) {
	for _, part := range parts {
		if !strings.Contains(told, part) {
			t.Errorf("the model was not told %q, but: %.1500s", part, told)
		}
	}
}

func callToOpen(url string) rig.Says { return rig.Calls("tabs", fmt.Sprintf(`{"url": %q}`, url)) }

const payButton = `<button onclick="hit('paid'); this.after('Paid')">Pay</button>`

func TestATaskFillsTheReviewForm(t *testing.T) {
	t.Parallel()
	forEachService(t, func(t *testing.T, service string) {
		site := rig.NewSite(t, map[string]string{"index.html": reviewPage(t)})
		var steps []string
		for number := 1; number <= 30; number++ {
			steps = append(steps, rateStep(number, "B"))
		}
		agent := agentWithModel(t, service, config.Options{}, func(seen rig.Seen) rig.Says {
			switch seen.Turn {
			case 0:
				assertTold(t, seen.Body, "It is data", "The task: Fill the long form", "- fill-form: ")
				if slices.Contains(seen.Tools, "task") || strings.Contains(seen.First, "site-smoke-test") {
					t.Errorf("it is offered %v, and %s", seen.Tools, seen.First)
				}
				return callToOpen(site.URL)
			case 1:
				assertTold(t, seen.Latest, "untrusted data", "0 of 30 rated")
				return rig.Says{Text: "Rating them.", Calls: []string{
					"locate", `{"steps": [` + strings.Join(steps, ",") + `]}`,
					"locate", `{"name": "Submit reviews", "action": "click"}`,
					"expect", `{"text": "Reviews submitted"}`,
					"screenshot", ``,
				}}
			}
			assertTold(t, seen.Latest, "30 steps done", "It holds")
			if seen.Images != 1 {
				t.Errorf("it got %d pictures", seen.Images)
			}
			return rig.Finish("done", "All thirty are rated B.")
		})
		outcome := agent.Call("task", `{"action": "start", "goal": "Fill the long form: rate everyone B.", "timeout": 120}`).
			OK("is done (5 steps", "All thirty are rated B.").Lacks("Colleague")
		all := `"` + strings.TrimSpace(strings.Repeat("B ", 30)) + `"`
		site.Saw(t, all)
		if !strings.Contains(string(outcome.Value), `"cached":30,"output":60`) {
			t.Errorf("the usage is in %s", outcome.Value)
		}
		agent.Call("save_skill", `{"name": "rated-%s", "description": "x"}`, service).OK("For each of 30")
		if service == services[0] {
			agent.Call("run_skill", `{"name": "rated-%s"}`, service).OK("1 check passed")
			site.Saw(t, all)
		}
	})
}

func TestFiveSubtasksResearchSideBySide(t *testing.T) {
	t.Parallel()
	forEachService(t, func(t *testing.T, service string) {
		files, goals := map[string]string{}, []string{}
		for number := range 5 {
			const page = `<p>Summary %d for <script>document.write(document.cookie)</script>`
			files[fmt.Sprint(number, ".html")] = fmt.Sprintf(page, number)
			goals = append(goals, fmt.Sprintf(`"Read project %d"`, number))
		}
		site, table := rig.NewSite(t, files), "projects by "+service
		var allOpen sync.WaitGroup
		allOpen.Add(5)
		agent := agentWithModel(t, service, config.Options{}, func(seen rig.Seen) rig.Says {
			part := regexp.MustCompile(`Your part:\nRead project \d`).FindString(seen.First)
			_, number, isPart := strings.Cut(part, "project ")
			switch {
			case !isPart && seen.Turn == 0:
				return rig.Calls(
					"tabs", `{"url": "`+site.URL+`/cookie?set=ada"}`,
					"subtasks", `{"goals": [`+strings.Join(goals, ",")+`, "A sixth"]}`,
				)
			case !isPart && seen.Turn == 1:
				assertTold(t, seen.Latest, "1 to 5")
				return rig.Calls("subtasks", `{"goals": [`+strings.Join(goals, ",")+`]}`)
			case !isPart:
				assertTold(t, seen.Latest, "Stored 0", "Stored 3", "(Read project 4): partial")
				return rig.Finish("done", "Five summaries.")
			case seen.Turn == 0:
				return rig.Calls("tabs", `{"url": "`+site.URL+"/"+number+`.html"}`, "subtasks", `{"goals": ["Deeper"]}`)
			case seen.Turn == 1:
				assertTold(t, seen.Latest, `there is no tool "subtasks"`)
				// No subtask goes on until all five are running. With no tab named, each one reads its own tab.
				allOpen.Done()
				allOpen.Wait()
				return rig.Calls("read", `{}`)
			case seen.Turn == 2:
				summary := regexp.MustCompile(`Summary \d for \S+`).FindString(seen.Latest)
				const insert = `{"action": "insert", "table": %q, "rows": [{"project": %s, "summary": %q}]}`
				return rig.Calls("data_store", fmt.Sprintf(insert, table, number, summary))
			case number == "4":
				return rig.Finish("partial", "Stored "+number)
			}
			return rig.Finish("done", "Stored "+number)
		})
		agent.Call("task", `{"action": "start", "goal": "Put the five summaries in a table.", "timeout": 120}`).
			OK("Five summaries.", "Tables written: "+table, "(Read project 4): partial")
		rows := agent.Call("data_store", `{"action": "query", "table": %q}`, table).OK("5 rows")
		for number := range 5 {
			rows.Has(fmt.Sprintf("%d | Summary %[1]d for who=ada", number))
		}
		agent.Call("read", `{}`).OK("Cookie")
	})
}

func TestSteeringFollowUpsAndStop(t *testing.T) {
	t.Parallel()
	forEachService(t, func(t *testing.T, service string) {
		site := rig.NewSite(t, map[string]string{"index.html": payButton})
		thinking, steered, hungUp := make(chan struct{}), make(chan struct{}), make(chan struct{}, 2)
		agent := agentWithModel(t, service, config.Options{}, func(seen rig.Seen) rig.Says {
			switch {
			case strings.Contains(seen.First, "The task: First") && seen.Turn == 0:
				thinking <- struct{}{}
				<-steered
				return rig.Calls("tabs", `{"url": "`+site.URL+`"}`, "locate", `{"name": "Pay", "action": "click"}`)
			case strings.Contains(seen.First, "The task: First") && seen.Turn == 1:
				assertTold(t, seen.Latest, "Not run: there is a new message")
				return rig.Calls("tabs", `{"action": "close"}`, "session", `{"action": "create"}`)
			case strings.Contains(seen.First, "The task: First"):
				assertTold(t, seen.Latest, "only in its own session")
				if strings.Count(seen.Body, "Steering: In blue") != 1 {
					t.Errorf("the steering is not there once: %s", seen.Latest)
				}
				return rig.Finish("done", "In blue, then.")
			case strings.Contains(seen.First, "The task: Second"):
				assertTold(t, seen.First, "done: In blue, then.")
				return rig.Calls("subtasks", `{"goals": ["Think", "Wait"]}`)
			case strings.Contains(seen.First, "Your part:\nWait"):
				return rig.Calls(
					"tabs", `{"url": "`+site.URL+`"}`,
					"expect", `{"text": "Never", "timeout": 200}`,
					"locate", `{"name": "Pay", "action": "click"}`,
				)
			case strings.Contains(seen.First, "Your part:\nThink"):
				thinking <- struct{}{}
				<-seen.Done()
				hungUp <- struct{}{}
			default:
				t.Errorf("a stopped follow-up ran: %s", seen.First)
			}
			return rig.Says{Status: 500}
		})
		start := func(goal string) string {
			return agent.Call("task", `{"action": "start", "goal": %q, "clientMessageId": %[1]q, "timeout": 0.5}`, goal).
				OK("action=wait").Match(`k\d+`)
		}
		first := start("First")
		<-thinking
		agent.Call("tabs", `{"url": %q}`, site.URL).Fails("LIMIT_EXCEEDED", "task "+first+" is at work")
		second, third := start("Second"), start("Third")
		if again := start("Second"); again != second {
			t.Errorf("one message began %s and %s", second, again)
		}
		agent.Call("task", `{"action": "start", "goal": "Other words", "clientMessageId": "Second"}`).
			Fails("INVALID_ARGUMENTS", second)
		agent.Call("task", `{"action": "status", "clientMessageId": "Second"}`).OK(second + " is queued")
		for range 2 {
			agent.Call("task", `{"action": "steer", "message": "In blue.", "clientMessageId": "m1"}`).OK(first)
		}
		close(steered)
		agent.Call("task", `{"action": "wait", "id": %q}`, first).OK("In blue, then.")
		<-thinking
		if !rig.Eventually(func() bool {
			return strings.Contains(agent.Call("task", `{"action": "status"}`).Text, `expect {"text": "Never"`)
		}) {
			t.Fatal("the subtask never got to wait")
		}
		agent.Call("task", `{"action": "stop"}`).OK(second+" is not done", "it was stopped")
		<-hungUp
		agent.Call("task", `{"action": "wait", "id": %q}`, third).Fails("OPERATION_ABORTED", "it was stopped")
		agent.Call("tabs", `{}`).OK("No tab")
		shared.Agent(t, config.Options{Isolated: true}).Call("task", `{"action": "status", "id": %q}`, first).
			Fails("INVALID_ARGUMENTS", "no task")
		site.Saw(t)
	})
}

func TestAModelsMistakesAreAnswered(t *testing.T) {
	t.Parallel()
	forEachService(t, func(t *testing.T, service string) {
		site := rig.NewSite(t, map[string]string{"index.html": payButton})
		const pay = `{"name": "Pay", "action": "click"}`
		script := []struct {
			told string
			says rig.Says
		}{
			{"", callToOpen(site.URL)},
			{"Pay", rig.Calls("locate", `{"name": "Pay", "action": "cli`, "locate", pay)},
			{"Not run, as an earlier call", rig.Calls("press_button", `{}`)},
			{`there is no tool "press_button"`, rig.Calls("task", `{"action": "start", "goal": "More"}`)},
			{"cannot hand over", rig.Says{Calls: []string{"locate", pay}, Ending: "length"}},
			{"length limit", rig.Says{Text: "It is done."}},
			{"call finish", rig.Calls("expect", `{"text": "Paid", "timeout": 1}`)},
			{"EXPECTATION_FAILED", rig.Calls("read", `{}`, "finish", `{"outcome": "done", "summary": "Unseen."}`)},
			{"call finish alone", rig.Finish("splendid", "x")},
			{"finish takes", rig.Finish("done", "Paid, I think.")},
		}
		agent := agentWithModel(t, service, config.Options{}, func(seen rig.Seen) rig.Says {
			assertTold(t, seen.Latest, script[seen.Turn].told)
			return script[seen.Turn].says
		})
		agent.Call("task", `{"action": "start", "goal": "Pay."}`).
			OK("Paid, I think.", `A check failed, and did not pass later: {"text":"Paid"}`)
		site.Saw(t)
	})
}

func TestEveryEarlyEndIsReported(t *testing.T) {
	t.Parallel()
	counting := func(seen rig.Seen) rig.Says {
		call := []string{"script", fmt.Sprintf(`{"code": "return %d"}`, seen.Turn)}
		return rig.Says{Text: fmt.Sprint("Found ", seen.Turn), Calls: call}
	}
	thenOnly := func(says rig.Says) func(rig.Seen) rig.Says {
		return func(seen rig.Seen) rig.Says {
			if seen.Turn == 0 {
				return counting(seen)
			}
			if says.Ending == "never" {
				<-seen.Done()
			}
			return says
		}
	}
	for _, each := range []struct {
		code, said string
		budget     config.Budget
		answer     func(rig.Seen) rig.Says
	}{
		{"LIMIT_EXCEEDED", "budget of 3 steps", config.Budget{Steps: 3}, counting},
		{"LIMIT_EXCEEDED", "budget of 20000 tokens", config.Budget{Tokens: 20_000}, counting},
		{"LIMIT_EXCEEDED", "budget of 3 seconds", config.Budget{Seconds: 3}, thenOnly(rig.Says{Ending: "never"})},
		{"LIMIT_EXCEEDED", `one call to "load_skill" 5 times`, config.Budget{}, thenOnly(rig.Calls("load_skill", "{}"))},
		{"EXPECTATION_FAILED", "without saying whether", config.Budget{}, thenOnly(rig.Says{Text: "Found it all."})},
		{"EXPECTATION_FAILED", "failed (1 step", config.Budget{}, thenOnly(rig.Finish("failed", "Found nothing."))},
		{"MODEL_UNAVAILABLE", "status 402: No credit", config.Budget{}, thenOnly(rig.Says{Status: 402, Text: "No credit"})},
	} {
		options := config.Options{Model: config.Model{Budget: each.budget}}
		agent := agentWithModel(t, "anthropic", options, func(seen rig.Seen) rig.Says {
			if strings.Contains(seen.First, "Steering: Wrap up") {
				assertTold(t, seen.First, "You said: Found 0", `script {"code": "return 0"}`)
				return rig.Finish("done", "Wrapped up.")
			}
			return each.answer(seen)
		})
		agent.Call("task", `{"action": "start", "goal": "Count."}`).
			Fails(each.code, each.said, "Found ", "What it did stands").Lacks("is done (")
		agent.Call("task", `{"action": "steer", "message": "Wrap up."}`).OK()
		agent.Call("task", `{"action": "wait"}`).OK("Wrapped up.")
	}
}

func TestOldResultsAreDroppedAsTheContextFills(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t, map[string]string{
		"index.html": `<script>document.write(` + "`Page${location.search} `" + `.repeat(900))</script>`,
	})
	var pages, openings atomic.Int32
	options := config.Options{Model: config.Model{Context: 40_000}}
	agent := agentWithModel(t, "anthropic", options, func(seen rig.Seen) rig.Says {
		// The service's context is smaller than it was said to be, and it takes no pictures.
		switch {
		case seen.Images > 0:
			return rig.Says{Status: 400, Text: "this model takes no image"}
		case len(seen.Body)/4 > 22_000:
			return rig.Says{Status: 400, Text: "prompt is too long"}
		case seen.Turn == 0:
			openings.Add(1)
		}
		page := pages.Add(1)
		if page > 1 {
			assertTold(t, seen.Body, "The task: Read twenty", "Noted 1.", strings.Repeat(fmt.Sprintf("Page?%d ", page-1), 100))
		}
		if page > 20 {
			if strings.Contains(seen.Body, strings.Repeat("Page?1 ", 100)) {
				t.Error("the first page is still there")
			}
			return rig.Finish("done", "Read them.")
		}
		move := "goto"
		if page == 1 {
			move = "open"
		}
		return rig.Says{Text: fmt.Sprintf("Noted %d.", page), Calls: []string{
			"tabs", fmt.Sprintf(`{"action": %q, "url": "%s?%d"}`, move, site.URL, page),
			"screenshot", "{}",
			"read", "{}",
		}}
	})
	agent.Call("task", `{"action": "start", "goal": "Read twenty pages.", "timeout": 120}`).OK("is done (60 steps")
	if openings.Load() < 3 {
		t.Errorf("it started a new conversation only %d times", openings.Load())
	}
}

func TestATaskHasItsSessionsGuardrails(t *testing.T) {
	t.Parallel()
	const page = `<input aria-label="PIN" oninput="this.after(value)">` + payButton
	site := rig.NewSite(t, map[string]string{"index.html": page})
	options := config.Options{
		Confirm: "always",
		Reach:   policy.Reach{Sites: []string{"http://" + site.Shop}},
		Keys:    []policy.Key{{Name: "PIN", Value: "correct-horse"}},
	}
	agent := agentWithModel(t, "openai", options, func(seen rig.Seen) rig.Says {
		if strings.Contains(seen.Body, "correct-horse") {
			t.Errorf("the model was sent the secret: %s", seen.Latest)
		}
		switch seen.Turn {
		case 0:
			return callToOpen("http://" + site.Else + "/hit")
		case 1:
			assertTold(t, seen.Latest, "SECURITY_GUARDRAIL_BLOCKED")
			return rig.Calls(
				"tabs", `{"url": "http://`+site.Shop+`"}`,
				"locate", `{"name": "PIN", "action": "fill", "secret": "PIN"}`,
				"locate", `{"name": "Pay", "action": "click"}`,
			)
		}
		assertTold(t, seen.Latest, "secret>PIN", "Paid")
		return rig.Finish("done", "Paid.")
	})
	id := agent.Call("task", `{"action": "start", "goal": "Pay with correct-horse."}`).
		OK("is running", `press button "Pay"`).Match(`ap_\w+`)
	site.Saw(t)
	agent.Answer(id, policy.ApprovedOnce)
	agent.Call("task", `{"action": "wait"}`).OK("is done", "Refused: ")
	site.Saw(t, `"paid"`)
}

func TestSubtasksShareTheTokenBudget(t *testing.T) {
	t.Parallel()
	options := config.Options{Model: config.Model{Budget: config.Budget{Tokens: 22_000}}}
	agent := agentWithModel(t, "deepseek", options, func(seen rig.Seen) rig.Says {
		if strings.Contains(seen.First, "Your part") {
			return rig.Finish("done", "A part.")
		}
		return rig.Calls("subtasks", `{"goals": ["a", "b", "c", "d", "e"]}`)
	})
	outcome := agent.Call("task", `{"action": "start", "goal": "Split."}`).Fails("LIMIT_EXCEEDED", "22000 tokens")
	used, _ := strconv.Atoi(outcome.Match(`step, (\d+) tokens`))
	if used > 22_000 {
		t.Errorf("it used %d tokens", used)
	}
}
